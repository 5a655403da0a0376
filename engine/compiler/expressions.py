"""Type-checks an expression's syntax tree and generates code. Any other syntax is rejected."""

import ast
import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from engine.compiler.catalog import Catalog
from engine.compiler.codegen import (
    COLLECTIONS,
    COLUMN_TYPES,
    NOT_CONSTANT,
    Term,
    Traits,
    as_lambda,
    combine,
    slots,
)
from engine.compiler.elements import GLOBAL_NAMES
from engine.compiler.libraries import library_of
from engine.compiler.message_templates import PluralTemplate, TextTemplate
from engine.compiler.nodes import Scope, Value, VariableDef
from engine.compiler.paths import Paths
from engine.compiler.syntax import (
    TOO_DEEP,
    Placeholder,
    as_written,
    is_table,
    keys_in,
    parse_expression,
    split_placeholders,
)
from engine.errors import Invalid, Origin, unknown
from engine.schema import field_types
from engine.schema.field_types import FieldType, ValueContext
from engine.schema.markup import SLOT, has_markup, marked_up, parse
from engine.schema.spec import REQUIRED, FieldSpec, Role, Spec
from engine.schema.values import NUMBER_PATTERN, ValueType, to_literal, with_plain_minus

_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_ARITHMETIC |= {ast.FloorDiv: "//", ast.Mod: "%"}
_ORDER = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_EQUALITY = {ast.Eq: "==", ast.NotEq: "!=", ast.Is: "==", ast.IsNot: "!="}
_CONSTANT_TIME = ("len", "get", "choice")  # functions whose cost does not grow with the list
_LISTING = ("all", "count")  # functions that depend only on which entities a selector matches
_ARGUMENT = "an argument"
_UNSUPPORTED_HINTS: dict[type, str] = {
    ast.Set: "No braces are needed: this is an expression already.",
    ast.Tuple: "A list goes in square brackets, and a decimal takes a point.",
    ast.Subscript: "A slice takes no step. To turn a list round, use reversed().",
    ast.GeneratorExp: "Put square brackets round it.",
    ast.Call: "Only the engine's functions can be called, and with no named arguments.",
    ast.BitXor: "For a power, write '**'.",
    ast.BitAnd: "Write 'and'.",
    ast.BitOr: "Write 'or'.",
}


class ExpressionCompiler:
    """Compiles one attribute's expressions, and records their dependencies in `traits`."""

    def __init__(
        self,
        catalog: Catalog,
        scope: Scope,
        origin: Origin | None,
        traits: Traits | None = None,
        base: Callable[[], Term] | None = None,
    ) -> None:
        self.catalog = catalog
        self.linker = catalog.linker
        self.scope = scope
        self.origin = origin
        self.traits = traits or Traits()
        self._base = base
        self._shown: set[ast.expr] = set()  # the quoted texts that become messages
        self.paths = Paths(self)

    def source(
        self,
        text: str,
        as_condition: bool = False,
        as_markup: bool = False,
        is_shown: bool | None = None,
    ) -> Term:
        """Compiles an expression from its text. It is shown if its attribute is, by default."""
        try:
            node = parse_expression(text)
            if shown := self.catalog.shown:
                is_shown = self.origin in shown.origins if is_shown is None else is_shown
                self._shown |= shown.literals_in(node, is_shown)
            # Needed for an expression from Python, which the parser has not seen.
            self.catalog.game_def.table_keys.update(keys_in(text))
            if as_condition:
                return self.condition(node)
            return _metered(self.markup(node) if as_markup else self.term(node))
        except (RecursionError, MemoryError):
            raise Invalid(TOO_DEEP) from None

    def interpolated(self, pieces: list[str | Placeholder], as_markup: bool = False) -> Term:
        """Compiles text with `{…}` placeholders."""
        if self.catalog.is_shown(self.origin):
            return self.message(TextTemplate(pieces, as_markup))
        terms = []
        for piece in pieces:
            if isinstance(piece, str):
                terms.append(self.linker.constant(piece))
            elif piece.format:
                value, format_spec = self.source(piece.source), self.linker.constant(piece.format)
                terms.append(_per_entity(ValueType.TEXT, "formatted({}, {})", value, format_spec))
            else:
                terms.append(_per_entity(ValueType.TEXT, "to_text({})", self.source(piece.source)))
        if len(terms) == 1:
            return terms[0]
        literals = [piece if isinstance(piece, str) else SLOT for piece in pieces]
        if as_markup and has_markup("".join(literals)):
            return self._marked_up(literals, terms)
        return _per_entity(ValueType.TEXT, f"joined([{slots(terms)}])", *terms)

    def markup(self, node: ast.expr) -> Term:
        """An expression for a field that takes markup. Tags count in the quoted texts that it
        gives, whether alone, joined by `+` or chosen by `if`."""
        if isinstance(node, ast.IfExp):
            return self.conditional(node, self.markup)
        operands = _joined_operands(node)
        quoted = (each.value if isinstance(each, ast.Constant) else None for each in operands)
        literals = [text if isinstance(text, str) else SLOT for text in quoted]
        if has_markup("".join(literals)) and self.catalog.is_shown(self.origin):
            named = zip(literals, map(Placeholder, map(as_written, operands)), strict=True)
            pieces = [placeholder if text == SLOT else text for text, placeholder in named]
            return self.message(TextTemplate(pieces, reads_tags=True))
        term = self.term(node)
        if has_markup("".join(literals)):
            return self._marked_up(literals, [_as_text(self.term(each)) for each in operands])
        return term

    def _marked_up(self, literals: list[str], terms: list[Term]) -> Term:
        """`literals` has what the author wrote for each term, or SLOT for one that is computed."""
        source = "".join(literals)
        field_types.check_tags(parse(source), self.context())
        values = [term for term, text in zip(terms, literals, strict=True) if text == SLOT]
        if not values:
            return self.linker.constant(marked_up(source))
        code = f"marked_up({{}}, [{slots(values)}])"
        return _per_entity(ValueType.TEXT, code, self.linker.constant(source), *values)

    def conditional(self, node: ast.IfExp, compile_branch: Callable[[ast.expr], Term]) -> Term:
        yes, no = compile_branch(node.body), compile_branch(node.orelse)
        result = yes.type if yes.type is no.type else ValueType.ANY
        return _conditional(result, yes, self.condition(node.test), no)

    def text(self, text: str, is_shown: bool, as_markup: bool = False) -> Term:
        if is_shown:
            return self.linker.constant(self.catalog.message(text, self.origin, as_markup))
        return self.linker.constant(marked_up(text) if as_markup else text)

    def message(self, template: TextTemplate | PluralTemplate, *count: Term) -> Term:
        self.catalog.messages.add(template.key, self.origin, template.plural_id)
        for source in template.marked_up_sources:
            field_types.check_tags(parse(source), self.context())
        values = [
            self.source(each.source, is_shown=each not in template.hidden)
            for each in template.computed
        ]
        code = f"{self.linker.name_for(template)}({'{}, ' * len(count)}[{slots(values)}])"
        return _per_entity(ValueType.TEXT, code, *count, *values)

    def marked_message(self, name: str, arguments: list[Term]) -> Term:
        """`message(text, context)` or `plural(count, one, other, context)`."""
        count = [_as_number(arguments[0])] if name == "plural" else []
        texts = [term.constant for term in arguments[len(count) :]]
        if not (all(isinstance(text, str) for text in texts) and texts[0]):
            raise Invalid(f"{name}() needs its texts written out in quotes, for translators.")
        if not count:
            text, context, *_ = *texts, ""
            return self.message(TextTemplate(split_placeholders(text), True, context))
        one, other, context, *_ = *texts, ""
        template = PluralTemplate(split_placeholders(one), split_placeholders(other), context)
        return self.message(template, *count)

    def base(self) -> Term:
        if self._base is None:
            raise Invalid("There is no inherited value for 'base' to stand for.")
        return self._base()

    def term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(str(text)) if re.search("[\0\ud800-\udfff]", text):
                raise Invalid(f"{text!a} holds a code that is no character.")
            case ast.Constant(str(text)):
                return self.text(text, node in self._shown)
            case ast.Constant(bool() | None as value):
                return self.linker.constant(value)
            case ast.Constant(int() | float() as value):
                if not abs(value) < 1e300:
                    raise Invalid("This number is too large.")
                return self.linker.constant(float(value))
            case ast.Name() | ast.Attribute():
                return self.path(node)
            case ast.List(elements):
                items = list(map(self.term, elements))
                term = _per_entity(ValueType.LIST, f"[{slots(items)}]", *items)
                if term.columns and [item.type for item in items] == [ValueType.NUMBER] * 2:
                    term.pair = f"Position({items[0].columns}, {items[1].columns})"
                return term
            case ast.Dict(keys, values) if all(keys):
                return self.table([self.key(self.term(key)) for key in keys if key], values)
            case ast.DictComp(key, value, loops):
                pairs = self.comprehension(ast.List([key, value]), loops)
                return _per_entity(ValueType.TABLE, "make_table({})", pairs)
            case ast.Subscript(_, index) if not isinstance(index, ast.Slice):
                return self.path(node)
            case ast.Subscript(items_node, ast.Slice(start, stop, None)):
                sliced = self.collection(items_node)
                if sliced.type is ValueType.TABLE:
                    raise Invalid("A table cannot be sliced. Use keys() or values().")
                ends = (self.number(n) if n else self.linker.constant(None) for n in (start, stop))
                return _per_entity(sliced.type, "metered(r, slice_of({}, {}, {}))", sliced, *ends)
            case ast.ListComp(element, loops):
                return self.comprehension(element, loops)
            case ast.UnaryOp(ast.Not()):
                return self.condition(node)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                code = "(-{})" if isinstance(sign, ast.USub) else "{}"
                return combine(ValueType.NUMBER, code, self.number(operand))
            case ast.BinOp(left, operator, right) if type(operator) in (*_ARITHMETIC, ast.Pow):
                return self.arithmetic(operator, self.term(left), self.term(right))
            case ast.BoolOp(operator, operands):
                return _boolean_chain(operator, list(map(self.term, operands)))
            case ast.Compare():
                return self.comparison(node)
            case ast.IfExp():
                return self.conditional(node, self.term)
            case ast.Call(ast.Name(name), arguments, []):
                return self.call(name, list(map(self.term, arguments)))
        hint = _UNSUPPORTED_HINTS.get(type(node.op if isinstance(node, ast.BinOp) else node), "")
        raise Invalid(f"'{as_written(node)}' is not part of the language. {hint}".strip())

    def path(self, node: ast.expr) -> Term:
        term, names = self.paths.location(node).read, set()
        while isinstance(node, ast.Attribute | ast.Subscript):
            names |= {node.attr} if isinstance(node, ast.Attribute) else set()
            if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
                return term
            node = node.value
        if isinstance(node, ast.Name) and node.id != "base":
            term.stored_in = frozenset({*names, node.id})
        return term

    def table(self, keys: list[Term], values: list[ast.expr]) -> Term:
        written = Counter(key.constant for key in keys if key.constant is not NOT_CONSTANT)
        if repeated := [key for key, times in written.items() if times > 1]:
            raise Invalid(f"The table has the key {to_literal(repeated[0])} twice.")
        pairs = [
            _per_entity(ValueType.LIST, "[{}, {}]", key, self.term(value))
            for key, value in zip(keys, values, strict=True)
        ]
        return _per_entity(ValueType.TABLE, f"make_table([{slots(pairs)}])", *pairs)

    def key(self, term: Term) -> Term:
        if term.type not in (ValueType.TEXT, ValueType.NUMBER, ValueType.ANY):
            raise Invalid(f"A table's key is text or a number, not {term.type.phrase}.")
        return term

    def index(self, items: Term, node: ast.expr) -> Term:
        term = self.term(node)
        if items.type is ValueType.TABLE or (
            items.type is ValueType.ANY and term.type is not ValueType.BOOL
        ):
            return self.key(term)
        return _as_number(term)

    def comprehension(self, element: ast.expr, loops: list[ast.comprehension]) -> Term:
        if not loops:
            return _per_entity(ValueType.LIST, "[{}]", self.term(element))
        loop = loops[0]
        if not isinstance(loop.target, ast.Name) or loop.target.id in GLOBAL_NAMES or loop.is_async:
            raise Invalid(f"'{as_written(loop.target)}' cannot be used here. Write one new name.")
        name, items = loop.target.id, self.collection(loop.iter)
        was_used = name in self.traits.locals
        scope = self.scope.with_local(name, ValueType.ANY)
        inner = ExpressionCompiler(self.catalog, scope, self.origin, self.traits, self._base)
        inner._shown = self._shown
        items_term = inner.comprehension(element, loops[1:])
        for test in reversed(loop.ifs):
            nothing = Term(ValueType.LIST, "[]")
            items_term = _conditional(ValueType.LIST, items_term, inner.condition(test), nothing)
        if not was_used:
            self.traits.locals.discard(name)
        arguments = f"{name!r}, {{}}, lambda r: {{}}"
        code, columns = f"comprehend(r, {arguments})", f"r.comprehend({arguments})"
        if items_term.columns and "r.random()" not in items_term.code:  # draws must stay in order
            on_columns = self.linker.name_for(self.linker.lazy_function(items_term.columns))
            code = f"comprehend_entities(r, {arguments}, {on_columns})"
        return combine(ValueType.LIST, code, items, items_term, columns=columns, has_effects=True)

    def condition(self, node: ast.expr) -> Term:
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                inner = self.condition(operand)
                return combine(ValueType.BOOL, "(not {})", inner, columns="np.logical_not({})")
            case ast.BoolOp(operator, operands):
                return _boolean_chain(operator, list(map(self.condition, operands)))
        term = self.term(node)
        if term.type is ValueType.NUMBER:
            return combine(ValueType.BOOL, "({} != 0)", term)
        return (
            term if term.type is ValueType.BOOL else _per_entity(ValueType.BOOL, "bool({})", term)
        )

    def number(self, node: ast.expr) -> Term:
        return _as_number(self.term(node))

    def collection(self, node: ast.expr) -> Term:
        return self.check_collection(self.term(node), node)

    def check_collection(self, term: Term, node: ast.expr) -> Term:
        if term.type not in (ValueType.LIST, ValueType.TABLE, ValueType.TEXT, ValueType.ANY):
            raise Invalid(f"'{as_written(node)}' is {term.type.phrase}, not a list or a table.")
        return term

    def arithmetic(self, operator: ast.operator, left: Term, right: Term) -> Term:
        may_join = left.type in (ValueType.TEXT, ValueType.LIST, ValueType.ANY)
        if (may_join or left.type is ValueType.TABLE) and isinstance(operator, ast.Add):
            if ValueType.ANY not in (left.type, right.type) and left.type is not right.type:
                hints = {ValueType.TEXT: "text(…)", ValueType.LIST: "[…]"}
                hint = hints.get(left.type, "['key': …]")
                raise Invalid(
                    f"Cannot add {right.type.phrase} to {left.type.phrase}. Wrap it in {hint}."
                )
            return _per_entity(left.type, "metered(r, plus({}, {}))", left, right)
        if may_join and isinstance(operator, ast.Mult):
            return _per_entity(left.type, "metered(r, times({}, {}))", left, _as_number(right))
        operands = _as_number(left), _as_number(right)
        if isinstance(operator, ast.Pow):
            columns = "np.float_power({}, {})"
            return combine(
                ValueType.NUMBER, "power({}, {})", *operands, columns=columns, has_effects=True
            )
        symbol = _ARITHMETIC[type(operator)]
        has_effects = symbol in ("/", "//", "%") and right.constant in (NOT_CONSTANT, 0)
        return combine(
            ValueType.NUMBER, f"({{}} {symbol} {{}})", *operands, has_effects=has_effects
        )

    def comparison(self, node: ast.Compare) -> Term:
        operators = [type(operator) for operator in node.ops]
        if operators in ([ast.In], [ast.NotIn]):
            member, items = self.term(node.left), self.collection(node.comparators[0])
            code = "metered_contains(r, {}, {})"
            code = code if operators == [ast.In] else f"(not {code})"
            return _per_entity(ValueType.BOOL, code, member, items)
        terms = [self.term(operand) for operand in (node.left, *node.comparators)]
        types = {term.type for term in terms}
        if any(operator in _ORDER for operator in operators):
            compares_text = types - {ValueType.ANY} == {ValueType.TEXT}
            terms = list(map(_as_text if compares_text else _as_number, terms))
        elif len(known := sorted(types - {ValueType.ANY})) > 1 and not types <= {*COLUMN_TYPES}:
            raise Invalid(f"This compares {known[0].phrase} with {known[1].phrase}: never equal.")
        elif types <= {*COLLECTIONS}:
            terms = list(map(_metered, terms))
        symbols = [(_ORDER | _EQUALITY).get(operator) for operator in operators]
        if not all(symbols):
            raise Invalid("'in' cannot be chained with another comparison. Use 'and'.")
        code = "({}" + "".join(f" {symbol} {{}}" for symbol in symbols) + ")"
        links = " & ".join(f"({{{i}}} {symbol} {{{i + 1}}})" for i, symbol in enumerate(symbols))
        is_numeric = all(term.type in COLUMN_TYPES for term in terms)
        term = combine(ValueType.BOOL, code, *terms, columns=f"({links})" if is_numeric else None)
        if symbols in (["=="], ["!="]) and term.columns:
            others = [each for each in terms if each.record != "r.record"]
            if len(others) == 1:
                negation = "~" * (symbols == ["!="])
                term.columns = f"({negation}r.equals_self({others[0].columns}))"
        # On columns, a chain evaluates its middle twice, and its end even if it is already false.
        if len(terms) > 2 and any("r.random()" in each.code for each in terms[1:]):
            term.columns, term.blocker = None, "it draws a random number in a chain of comparisons"
        return term

    def call(self, name: str, arguments: list[Term]) -> Term:
        functions = self.catalog.registry[Role.FUNCTION]
        if name not in functions:
            raise unknown("function", name, functions)
        spec = functions[name]
        if self.origin and library_of(self.origin):
            spec = self.catalog.registry.hidden(Role.FUNCTION, name) or spec
        self.catalog.used.add(name)
        options, fields = spec.options, list(spec.fields.values())
        omits_last = len(arguments) == len(fields) - 1
        if omits_last and isinstance(fields[-1].field_type, field_types.SelfByDefault):
            arguments = [*arguments, self.term(ast.Name("self"))]
        required_count = sum(field.default is REQUIRED for field in fields)
        max_count = math.inf if options["variadic"] else len(fields)
        if not required_count <= len(arguments) <= max_count:
            signature = f"{name}({', '.join(spec.fields)}{'…' * options['variadic']})"
            raise Invalid(f"{signature} cannot take {len(arguments)} argument(s).")
        fields += fields[-1:] * (len(arguments) - len(fields))
        if options.get("of_templates"):
            return self.marked_message(name, arguments)
        if options.get("of_positions"):
            self.traits.reads_world_pose = True
            arguments = list(map(_as_pose, arguments))
            call = f"{self.linker.name_for(spec.target)}({slots(arguments)})"
            return combine(options["returns"].type, call, *arguments, has_effects=True)
        if name not in _CONSTANT_TIME:
            arguments = list(map(_metered, arguments))
        given = [self.argument(name, f, term) for f, term in zip(fields, arguments, strict=False)]
        # Arguments that the engine passes ahead of the author's. `roll` is a random number.
        supplied = {
            "game": Term(ValueType.ANY, "r.game.api"),
            "scene": Term(ValueType.ANY, "r.scene"),
            "roll": Term(ValueType.NUMBER, "r.random()", "r.random()", varies=True),
        }
        terms = [supplied[extra] for extra in options["supplied"]] + given
        self.traits.random |= "roll" in options["supplied"]
        if not options["steady"]:
            self.traits.queries_world = self.traits.queries_world or name
        if name in _LISTING and isinstance(selector := arguments[0].constant, str):
            self.traits.selectors.add(fields[0].field_type.accept(selector, self.context()))
        elif not (options["steady"] and {"game", "scene"}.isdisjoint(options["supplied"])):
            self.traits.reads_unlisted = True
        code = f"{self.linker.name_for(spec.target)}({slots(terms)})"
        if not spec.is_built_in:
            self.traits.calls_plugin |= not options["steady"]
            returns = self.linker.name_for(options["returns"])
            code = f"checked_result({name!r}, {returns}, {code}, {self.context_code()})"
        # NumPy would take a list that is given to min() for an array.
        fits_columns = all(
            term.type in COLUMN_TYPES or type(field.field_type) is not FieldType
            for field, term in zip(fields, given, strict=False)
        )
        columns = None
        if options["steady"] and options["columns"] and fits_columns:
            on_arrays = self.linker.name_for(options["columns"])
            columns = f"r.call({as_lambda(code, len(terms))}, {on_arrays}, {slots(terms)})"
        result = combine(options["returns"].type, code, *terms, columns=columns, has_effects=True)
        if not options["steady"]:
            result.varies, result.columns = True, self.query_on_columns(spec, fields, given)
            result.blocker = result.blocker or f"{name}() takes one entity at a time"
        if name == "all":  # all() meters itself
            result.unmetered = replace(result, stored_in=frozenset([name]))
        return _metered(result) if result.type is ValueType.LIST else result

    def query_on_columns(
        self, spec: Spec, fields: list[FieldSpec], given: list[Term]
    ) -> str | None:
        """The column form of a function that reads the world. None unless it is a `@query`."""
        if "reads" not in spec.options or not all(term.columns for term in given):
            return None
        arguments = [
            f"r.selector({term.columns})" if _is_selector(field) else str(term.columns)
            for field, term in zip(fields, given, strict=False)
        ]
        if on_batch := spec.options["columns"]:
            arguments = [
                "r" if term.record == "r.record" else code
                for term, code in zip(given, arguments, strict=True)
            ]
            return f"{self.linker.name_for(on_batch)}(r, {', '.join(arguments)})"
        plain = f"r.query({spec.name!r}, {spec.options['reads']!r}, {', '.join(arguments)})"
        return f"{self.linker.name_for(spec.target)}(r.scene, *{plain})"

    def argument(self, function: str, field: FieldSpec, term: Term) -> Term:
        """Checks one argument of a call against its parameter, and converts it if needed."""
        field_type = field.field_type
        if field_type == field_types.Number() and term.type in (*COLUMN_TYPES, ValueType.ANY):
            return _as_number(term)
        if not field_type.takes(term.type):
            hint = " For colours, use mix()." * ((function, term.type) == ("lerp", ValueType.TEXT))
            wanted = f"{field_type.type.phrase} for '{field.name}'"
            raise Invalid(f"{function}() needs {wanted}, not {term.type.phrase}.{hint}")
        if type(field_type) is FieldType:
            return term
        if term.constant is not NOT_CONSTANT:
            stored = field_type.accept(term.constant, self.context())
            return Term(term.type, self.linker.name_for(field_type.to_python(stored)))
        if isinstance(field_type, field_types.EntityType) and term.type is ValueType.ENTITY:
            return term
        checker = self.linker.name_for(field_type)
        if type(field_type) is field_types.WholeNumber:
            code, columns = f"{checker}.accept({{}}, None)", f"r.whole_numbers({checker}, {{}})"
            return combine(field_type.type, code, term, columns=columns, has_effects=True)
        code = f"{checker}.to_python({checker}.accept({{}}, {self.context_code()}))"
        return _per_entity(field_type.type, code, term)

    def context(self) -> ValueContext:
        return self.catalog.value_context(self.origin)

    def context_code(self) -> str:
        return self.linker.name_for(self.context())

    def type_of_expression(self, value: Value, source: str | None = None) -> ValueType:
        """ANY if the expression has a mistake, which is reported when it is really compiled."""
        compiler = ExpressionCompiler(self.catalog, value.scope, None)
        try:
            return compiler.source(source or value.text).type
        except Invalid:
            return ValueType.ANY

    def type_of_local(self, name: str) -> ValueType:
        source = self.scope.locals[name]
        if isinstance(source, Value):
            known = self.catalog.value_types
            if source not in known:
                known[source] = self.type_of_expression(source)
            return known[source]
        return self.type_of_variable(source) if isinstance(source, VariableDef) else source

    def type_of_variable(self, variable: VariableDef) -> ValueType:
        first, types = variable.first or variable, self.catalog.variable_types
        if first not in types:
            types[first] = ValueType.ANY  # the result if its value refers to itself
            types[first] = first.type or self._type_of_literal(first.value)
        return types[first]

    def types_of_variables(self, name: str) -> set[ValueType]:
        """The types that entities' variables of this name have."""
        catalog = self.catalog
        if name not in catalog.types_by_name:
            found = {
                self.type_of_variable(variable) for variable in catalog.variables.get(name, ())
            }
            if ValueType.ANY in found:  # perhaps a type is still being inferred, so do not cache
                return found
            catalog.types_by_name[name] = found
        return catalog.types_by_name[name]

    def _type_of_literal(self, value: Value | None) -> ValueType:
        text = value.text.strip() if value else ""
        if text.startswith("[") and text.endswith("]"):
            return ValueType.TABLE if is_table(text) else ValueType.LIST
        try:
            pieces = split_placeholders(text)
        except Invalid:
            return ValueType.ANY
        match pieces:
            case [Placeholder(source, "")] if value:
                return self.type_of_expression(value, source)
        # "1,5" counts as a number, so that it gets the error about decimal commas.
        if re.fullmatch(rf"{NUMBER_PATTERN}|-?\d+,\d+", with_plain_minus(text)):
            return ValueType.NUMBER
        words = {"true": ValueType.BOOL, "false": ValueType.BOOL, "none": ValueType.ENTITY}
        return words.get(text.lower(), ValueType.TEXT)


def _joined_operands(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return [*_joined_operands(node.left), node.right]
    return [node]


def _is_selector(field: FieldSpec) -> bool:
    field_type = field_types.non_optional(field.field_type)
    return isinstance(field_type, field_types.Reference) and field_type.to == field_types.SELECTOR


def _conditional(result: ValueType, yes: Term, condition: Term, no: Term) -> Term:
    columns = "r.choose({1}, lambda r: {0}, lambda r: {2})"
    return combine(result, "({} if {} else {})", yes, condition, no, columns=columns)


def _per_entity(result: ValueType, code: str, *terms: Term) -> Term:
    """A term that NumPy cannot compute, so that a batch runs it for each entity."""
    return combine(result, code, *terms, columns=None, has_effects=True)


def _metered(term: Term) -> Term:
    """Makes a list, table or text count towards the tick's work limit."""
    is_exempt = (
        term.unmetered or term.code.startswith("metered(") or term.constant is not NOT_CONSTANT
    )
    if is_exempt or term.type not in (*COLLECTIONS, ValueType.TEXT):
        return term
    columns = term.columns and f"r.metered({term.columns})"
    return replace(term, code=f"metered(r, {term.code})", columns=columns, unmetered=term)


def _as_number(term: Term) -> Term:
    if term.type is ValueType.BOOL:
        return combine(ValueType.NUMBER, "({} * 1.0)", term)
    if term.type is ValueType.ANY:
        return combine(
            ValueType.NUMBER, "number({})", term, columns="r.numbers({})", has_effects=True
        )
    if term.type is not ValueType.NUMBER:
        found = "" if term.constant is NOT_CONSTANT else f" ({to_literal(term.constant)})"
        raise Invalid(f"Expected a number, not {term.type.phrase}{found}.")
    return term


def _as_text(term: Term) -> Term:
    return term if term.type is ValueType.TEXT else _per_entity(ValueType.TEXT, "text_of({})", term)


def _as_pose(entity: Term) -> Term:
    """Converts an argument of a function such as `distance` to a world position."""
    if entity.type not in (ValueType.ENTITY, ValueType.LIST, ValueType.ANY):
        raise Invalid(f"Expected an entity or a point [x, y], not {entity.type.phrase}.")
    if entity.type is not ValueType.ENTITY and not entity.record:
        code = f"position_of(r, {entity.code})"
    else:
        code = f"r.pose_of({entity.record or f'record_of({entity.code}, {_ARGUMENT!r})'})"
    if entity.record == "r.record":
        columns: str | None = "r.poses()"
    elif entity.rows:
        columns = f"r.position_at({entity.rows})"
    else:
        columns = entity.pair or (entity.columns and f"r.position({entity.columns})")
    return Term(ValueType.ANY, code, columns, entity.varies, True, blocker=entity.blocker)


def _boolean_chain(operator: ast.boolop, terms: list[Term]) -> Term:
    """`and` or `or`. In a batch, a right side with effects runs only for rows that reach it."""
    is_and = isinstance(operator, ast.And)
    chain = terms[0]
    for term in terms[1:]:
        result = chain.type if chain.type is term.type else ValueType.ANY
        if result is ValueType.BOOL and not term.has_effects:
            columns = "({} & {})" if is_and else "({} | {})"
        else:
            columns = f"r.{'both' if is_and else 'either'}({{}}, lambda r: {{}})"
        code = "({} and {})" if is_and else "({} or {})"
        chain = combine(result, code, chain, term, columns=columns)
    return chain
