"""Drives a gateway with the official client: client.py BASE_URL FLOW_JSON. The model behind it is a scripted one."""

import json
import sys
import unittest

import openai
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from pydantic import BaseModel

BASE_URL, FLOW_JSON = sys.argv[1:]
PROMPT = "Zürich, 東京"
QUESTION = {"role": "user", "content": PROMPT}
completions = openai.OpenAI(base_url=BASE_URL, api_key="caller-key", max_retries=0).chat.completions


class Weather(BaseModel):
    city: str


class Whole(unittest.TestCase):
    def complete(self, **request):
        reply = completions.create(**request)
        # The client builds its types without checking them.
        return ChatCompletion.model_validate(reply.to_dict()), reply.x_router

    def check_text(self, text, calls, **request):
        reply, x_router = self.complete(messages=[QUESTION], **request)
        self.assertEqual((reply.choices[0].message.content, reply.choices[0].finish_reason), (text, "stop"))
        self.assertEqual((reply.usage.prompt_tokens, reply.usage.completion_tokens), (1000 * calls, 500 * calls))
        self.assertEqual(x_router["cost_usd"], 0.002 * calls)

    def test_chat(self):
        self.check_text(f"Heard: {PROMPT}", 1, model="small")

    def test_route(self):
        self.check_text(f"Polish: Draft: {PROMPT}", 2, model="polished")

    def test_inline_flow(self):
        self.check_text(f"Polish: Draft: {PROMPT}", 2, model="", extra_body={"flow_ir": json.loads(FLOW_JSON)})

    def test_tool_loop(self):
        request = {"model": "small", "tools": [openai.pydantic_function_tool(Weather)]}
        reply, _ = self.complete(messages=[QUESTION], **request)
        self.assertEqual(reply.choices[0].finish_reason, "tool_calls")
        proposal = reply.choices[0].message
        results = [
            {"role": "tool", "tool_call_id": call.id, "content": f"sun in {json.loads(call.function.arguments)['city']}"}
            for call in proposal.tool_calls
        ]
        reply, _ = self.complete(messages=[QUESTION, proposal, *results], **request)
        self.assertEqual(reply.choices[0].message.content, "Results: sun in Zürich and sun in 東京")


class Streamed(Whole):
    def complete(self, **request):
        with completions.stream(stream_options={"include_usage": True}, **request) as stream:
            chunks = [ChatCompletionChunk.model_validate(e.chunk.to_dict()) for e in stream if e.type == "chunk"]
            return stream.get_final_completion(), chunks[-1].x_router


unittest.main(argv=sys.argv[:1])
