from django import template

from studies.languages.direction import direction
from studies.transcripts.markup import turn_html

register = template.Library()
register.filter("turn_html", turn_html)
register.filter("direction", direction)
