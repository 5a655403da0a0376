"""The functions and the action that work with a game's languages."""

from engine.compiler.message_templates import PluralTemplate
from engine.compiler.syntax import split_placeholders
from engine.errors import unknown
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema import messages
from engine.schema.decorators import action, function, function_of_templates
from engine.schema.field_types import NO_CONTEXT
from engine.schema.messages import LANGUAGE_VARIABLE, UNTRANSLATED

# The compiler makes messages of the quoted texts in these two. Only Python's calls run the bodies.


@function_of_templates
def message(text: str, context: str = "") -> str:
    """A quoted text to translate, with its `{…}` filled in. Each `context` gets its own entry."""
    return messages.literal(text, context, reads_tags=True)


@function_of_templates
def plural(count: float, one: str, other: str, context: str = "") -> str:
    """One of two quoted texts, by a count, which `{n}` shows. A language may have more forms."""
    template = PluralTemplate(split_placeholders(one), split_placeholders(other), context)
    return template(float(count), [f"{{{each.name}}}" for each in template.computed])


@function(steady=True)
def translated(scene: SceneInstance, text: str) -> str:
    """A text as players now see it. The result does not follow a later change of language."""
    return scene.world.translations.translate(text)


@function(steady=True)
def verbatim(text: str) -> str:
    """A text that is never translated, such as the game's own name."""
    return UNTRANSLATED.translate(text)


@function(steady=True)
def language_names(scene: SceneInstance) -> list[str]:
    """The names of the game's languages, for `game.language`. Empty if it declares none."""
    return list(scene.program.translations)


@function(steady=True)
def language_label(scene: SceneInstance, name: str = "") -> str:
    """What a menu calls one of `language_names()`, or else the current one."""
    languages, name = scene.program.languages, name or scene.world.translations.name
    if name and name not in languages:
        raise unknown("language", name, languages)
    return name and (languages[name].label or name)


@action
class NextLanguage:
    """Sets `game.language` to the next of the game's languages, or after the last to the first."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        if names := language_names(scene):
            following = names[(names.index(scene.world.translations.name) + 1) % len(names)]
            scene.game.variables.set(LANGUAGE_VARIABLE, following, NO_CONTEXT)
