"""A worker that knows nothing of the monitor. It prints what each of its calls gives."""

import sys

from google import genai
from google.genai import errors

how, model, count = sys.argv[1:]
client = genai.Client()

for _ in range(int(count)):
    try:
        if how == "stream":
            print("|".join(chunk.text for chunk in client.models.generate_content_stream(model=model, contents="Hello")))
        elif how == "interaction":
            print(client.interactions.create(model=model, input="Hello").status)
        else:
            print(client.models.generate_content(model=model, contents="Hello").text)
    except errors.APIError as error:
        print(error.code, error.status)
    except Exception as error:
        print(type(error).__name__)
