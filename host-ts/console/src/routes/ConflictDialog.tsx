import { Dialog } from '../Dialog.tsx';
import { download } from './opened.ts';

interface VersionProps {
  title: string;
  fileName: string;
  text: string;
  other: string;
}

function Version({ title, fileName, text, other }: VersionProps) {
  const shared = new Set(other.split('\n'));
  return (
    <section aria-label={title}>
      <header>
        <h3>{title}</h3>
        <button type="button" className="button" onClick={() => download(fileName, text)}>
          Download
        </button>
      </header>
      <pre>
        {text.split('\n').map((line, index) =>
          // biome-ignore lint/suspicious/noArrayIndexKey: a line is known by its number
          shared.has(line) ? `${line}\n` : <mark key={index}>{`${line}\n`}</mark>,
        )}
      </pre>
    </section>
  );
}

interface Props {
  name: string;
  mine: string;
  theirs: string;
  onChoose(choice: 'mine' | 'theirs' | 'neither'): void;
}

export function ConflictDialog({ name, mine, theirs, onChoose }: Props) {
  return (
    <Dialog title="The file changed since you opened it" onClose={() => onChoose('neither')}>
      <p className="muted">Nothing was saved. Whichever version you choose, Undo brings the other back.</p>
      <div className="versions">
        <Version title="Yours" fileName={`${name}.yours`} text={mine} other={theirs} />
        <Version title="In the file" fileName={name} text={theirs} other={mine} />
      </div>
      <div className="actions">
        <button type="button" className="button" onClick={() => onChoose('neither')}>
          Keep editing
        </button>
        <button type="button" className="button" onClick={() => onChoose('theirs')}>
          Load the file
        </button>
        <button type="button" className="button primary" onClick={() => onChoose('mine')}>
          Overwrite with mine
        </button>
      </div>
    </Dialog>
  );
}
