"""Django's `for` tag, which also gives way to raters: a long table is drawn without a query to pause at."""

from typing import Any

from django.template import Context, Library, Node
from django.template.base import Parser, Token
from django.template.defaulttags import do_for

from calibrant.serving.precedence import give_way

register = Library()


class _Pause(Node):
    def render(self, context: Context) -> str:
        give_way()
        return ""


@register.tag("for")
def loop(parser: Parser, token: Token) -> Any:
    node: Any = do_for(parser, token)
    node.nodelist_loop.append(_Pause())
    return node
