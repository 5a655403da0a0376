"""Parses a snippet of GLSL that defines `vec4 effect(vec2 at)`, to embed it in a larger shader."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from engine.errors import GameError, Invalid, Origin, Problem, Source
from engine.file_cache import contents, decoded, file_reader
from engine.render.programs import program

UNSET = 1e30  # sent in place of a uniform's value, so that it keeps its default from the GLSL
WIDTHS = {"float": 1, "int": 1, "bool": 1, "vec2": 2, "vec3": 3, "vec4": 4}
# The engine's lines are numbered from here, and a snippet's from 1, to tell their errors apart.
_ENGINE_FIRST_LINE = 1_000_000
_UNIFORM = re.compile(r"\buniform\s+(?:(?:high|medium|low)p\s+)?(\w+)\s+([^;]*);")
# A line of a compiler's log. Mesa writes 0:12(5), NVIDIA 0(12), and the others ERROR: 0:12.
_LOG_LINE = re.compile(
    r"^(ERROR: )?\d+[:(](\d+)(?:\(\d+\)|\))? ?: ?(?:preprocessor )?(error[^:]*: )?(.*)", re.M
)


class Uniform(NamedTuple):
    name: str
    type: str
    has_default: bool
    line: int


def _blank(match: re.Match[str]) -> str:
    """Spaces in place of a match, so that positions and line numbers stay the same."""
    return re.sub(r"[^\n]", " ", match[0])


def _top_level(text: str) -> str:
    """The text with everything inside brackets blanked."""
    depth, kept = 0, []
    for character in text:
        depth -= character in ")}]"
        kept.append(character if depth <= 0 or character == "\n" else " ")
        depth += character in "({["
    return "".join(kept)


class Snippet:
    def __init__(self, text: str, path: Path) -> None:
        self.source = Source(path, lambda: text)
        # Blanks comments, what the larger shader declares itself, and `#if 0` blocks.
        code = re.sub(r"//[^\n]*|/\*.*?\*/", _blank, re.sub(r"\r\n?", "\n", text), flags=re.S)
        code = re.sub(r"#\s*(?:version|extension)[^\n]*|\bprecision\s[^;]*;", _blank, code)
        code = re.sub(r"(?<=#if 0\n)(?:(?!#\s*(?:if|el|endif)).)*", _blank, code, flags=re.S)
        top_level = _top_level(re.sub(r"#[^\n]*", _blank, code))
        # Every name declared at the top level: variables, functions, structs and macros.
        self._globals = set(
            re.findall(r"(?:\w\s+|[,\]]\s*)(\w+)\s*(?=[(;=,{]|\[\s*\]\s*[;=,])", top_level)
        )
        self._globals |= set(re.findall(r"#\s*define\s+(\w+)", code))
        if not re.search(r"\bvec4\s+effect\s*\(", top_level):
            raise Invalid(
                f"'{path.name}' needs a function: vec4 effect(vec2 at) {{ return source(at); }}"
            )
        self.uniforms: list[Uniform] = []
        self.samplers: list[Uniform] = []
        for match in _UNIFORM.finditer(top_level):
            line = top_level.count("\n", 0, match.start()) + 1
            for name, rest in re.findall(r"(?:^|,)\s*(\w+)([^,]*)", match[2]):
                if match[1] not in (*WIDTHS, "sampler2D") or rest.lstrip().startswith("["):
                    raise self.error_at(line, f"A uniform is one {', '.join(WIDTHS)} or sampler2D.")
                uniform = Uniform(name, match[1], "=" in rest, line)
                (self.uniforms if match[1] in WIDTHS else self.samplers).append(uniform)
            # Blanking `uniform` leaves a plain variable, which `uniform_assignments` sets.
            if match[1] in WIDTHS:
                code = f"{code[: match.start()]}{' ' * len('uniform')}{code[match.start() + 7 :]}"
        self._code = code
        discard = re.search(r"\bdiscard\b", code)
        # The line of the first `discard`, if there is one.
        self.discard_line = discard and code.count("\n", 0, discard.start()) + 1
        self._check_globals(top_level)

    def _check_globals(self, top_level: str) -> None:
        """Refuses a global that is initialised from a uniform, which has no value at that point."""
        names = {uniform.name for uniform in self.uniforms}
        for initializer in re.finditer(r"=[^;,]*", top_level):
            words = re.findall(
                r"(?<![.\w])\w+", self._code[initializer.start() : initializer.end()]
            )
            for name in sorted(names.intersection(words)):
                message = f"'{name}' is a uniform, so it can be used only inside a function."
                raise self.error_at(top_level.count("\n", 0, initializer.start()) + 1, message)

    def error_at(self, line: int, message: str) -> GameError:
        return GameError(Problem(message, Origin(self.source, line)))

    def code(self, suffix: str, source: str = "source") -> str:
        """The snippet with `suffix` on its global names, so that they clash with no others."""
        names = {name: name + suffix for name in self._globals} | {"source": source}
        members = {  # the positions of struct members, which keep their names
            body.start(1) + member.start()
            for body in re.finditer(r"\bstruct\b[^{]*\{([^}]*)", self._code)
            for member in re.finditer(r"\w+(?=\s*[;,\[])", body[1])
        }
        renamed = re.sub(
            r"(?<![.\w])\w+",
            lambda word: word[0] if word.start() in members else names.get(word[0], word[0]),
            self._code,
        )
        return f"\n#line 1\n{renamed}\n#line {_ENGINE_FIRST_LINE}\n"

    def uniform_assignments(self, suffix: str, values: Iterable[str]) -> str:
        """GLSL that sets each uniform from the next of `values`, which are vec4 expressions."""
        return "".join(
            (f"if ({value}.x < {UNSET / 2}) " if has_default else "")
            + f"{name}{suffix} = {glsl_type}({value});\n"
            for (name, glsl_type, has_default, _), value in zip(self.uniforms, values, strict=False)
        )

    def program(self, context: Any, vertex: str, fragment: str, **defines: int) -> Any:
        """Compiles a shader that contains this snippet. Errors point to the snippet's file."""
        import moderngl

        try:
            return program(context, vertex, f"#line {_ENGINE_FIRST_LINE}\n{fragment}", **defines)
        except moderngl.Error as error:
            log = re.sub(r"(?<=\w)_\d+_\b", "", str(error)).replace("; candidates are:", "")
        errors = [found for found in _LOG_LINE.findall(log) if found[0] or found[2]]
        problems = [
            Problem(message.strip(), Origin(self.source, min(int(line), len(self.source.lines))))
            for _, line, _, message in errors
        ]
        raise GameError(*problems[:1] or [Problem(" ".join(log.split()), Origin(self.source, 1))])


snippet_of = lru_cache(maxsize=256)(Snippet)


@file_reader
def read_snippet(path: Path) -> Snippet:
    return snippet_of(decoded(contents(path)), path)
