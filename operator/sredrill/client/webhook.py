"""Posts to a URL that is itself a secret, and so never appears in an error."""

import asyncio

import httpx

from sredrill.errors import UserError

_PAUSES = (1, 5, 15, 60)
_LONGEST_PAUSE = 120


def checked(url: str) -> str:
    try:
        parsed = httpx.URL(url.strip())
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise UserError(
            "The webhook's URL must begin with https:// or http://. Check its Secret's key `url`."
        )
    return url.strip()


async def post(url: str, body: object, pauses: tuple[float, ...] = _PAUSES) -> None:
    """Follows no redirect, which would hand the summary to some other address."""
    async with httpx.AsyncClient(timeout=30) as client:
        for pause in (*pauses, None):
            try:
                response = await client.post(url, json=body)
            except httpx.HTTPError as error:
                problem, asked = f"did not answer ({type(error).__name__})", ""
            else:
                if response.is_success:
                    return
                problem, asked = f"answered {response.status_code}", response.headers.get("retry-after", "")
                if response.status_code not in (408, 429) and not response.is_server_error:
                    break
            if pause is not None:
                await asyncio.sleep(min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause)
    raise UserError(f"The webhook {problem}. Check its URL and format. The next night posts this one again.")
