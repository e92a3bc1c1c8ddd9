import '@xyflow/react/dist/style.css';
import './canvas.css';
import { ReactFlowProvider } from '@xyflow/react';
import { Board } from './Board.tsx';
import { useLastDiagram } from './drawing.ts';
import type { CanvasProps } from './props.ts';

export function Canvas(props: CanvasProps) {
  const { text, diagram, stale } = useLastDiagram(props);
  return (
    <div className="canvas">
      {diagram && (
        <div className="canvas-body" inert={stale}>
          <ReactFlowProvider key={diagram.format}>
            <Board {...props} text={text} diagram={diagram} stale={stale} />
          </ReactFlowProvider>
        </div>
      )}
      {stale && (
        <p className="canvas-notice" role="status">
          {diagram
            ? 'The text cannot be drawn. This is the last diagram; mend the JSON to edit it.'
            : 'The diagram appears when the text is a flow, a pipeline or route logic.'}
        </p>
      )}
    </div>
  );
}
