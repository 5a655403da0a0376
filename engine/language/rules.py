"""Compiles rules and their actions into steps."""

import ast
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.compiler import nodes
from engine.compiler.attributes import (
    TargetSelector,
    check_type,
    compile_assignment,
    compile_expression,
    compile_literal,
    compile_selection,
    compile_value,
    compile_variable,
)
from engine.compiler.catalog import VARIABLE_TYPES
from engine.compiler.codegen import VARIABLE, Expression, Traits
from engine.compiler.elements import EXPRESSION_ATTRIBUTES, POINTER_EVENTS
from engine.compiler.expressions import ExpressionCompiler
from engine.compiler.nodes import Value
from engine.compiler.syntax import as_written, parse_expression
from engine.errors import Invalid, Origin, Problem, suggest, unknown
from engine.language import changes, flow, steps
from engine.language.steps import Block, Step
from engine.schema.field_types import FieldType, TargetsType
from engine.schema.spec import REQUIRED, Role, Spec
from engine.schema.values import ValueType

if TYPE_CHECKING:
    from engine.compiler.program import Program

_ONLY_FOR = {"every": ["timer"], "after": ["timer"], "control": ["press", "release"]}


@dataclass(eq=False)
class Rule:
    key: str
    order: int
    origin: Origin
    event: str
    body: Block
    traits: Traits = field(default_factory=Traits)
    id: str | None = None  # if it can be switched
    other: TargetSelector | None = None
    control: str | None = None
    after: Expression | None = None
    every: Expression | None = None
    captures: bool = False  # it sees locals from around its entity
    waits: bool = False
    destroys: bool = False
    obstacle: Problem | None = None  # why its result may depend on the order of its entities
    actions: Block | None = None  # the part of its body that is within its conditions
    component: str | None = None  # without which its event never comes
    state: int = 0  # the number of the only one in which it is at work
    becomes: dict[str, Origin] = field(default_factory=dict)  # the states that it gives `self`
    arguments: list[tuple[FieldType, Any]] = field(default_factory=list)  # its actions' fixed ones

    @property
    def on_columns(self) -> bool:
        return self.obstacle is None

    @property
    def loops(self) -> bool:
        """Whether it starts again as soon as it has ended."""
        return self.event == "tick"

    @property
    def first_delay_is_computed(self) -> bool:
        delay = self.after or self.every
        return delay is not None and delay.constant is VARIABLE


def _is(action: nodes.ActionDef, tag: str) -> bool:
    return action.spec.role is Role.ELEMENT and action.spec.name == tag


def _waits(action: nodes.ActionDef) -> bool:
    wait = action.values.get("wait")
    return _is(action, "tween") and wait is not None and wait.text.lower() != "false"


def _outside_comprehensions(tree: ast.AST) -> list[ast.AST]:
    """What is inside one can use its local, and so has no value by itself."""
    found = [tree]
    for node in found:
        if not isinstance(node, ast.ListComp | ast.DictComp | ast.GeneratorExp):
            found += ast.iter_child_nodes(node)
    return found


def _over_base(value: Value, kind: FieldType) -> Value:
    scope = value.scope.with_local(changes.BASE, kind.type)
    return value.over(Value(f"{{{changes.BASE}}}", value.origin, scope))


def _needed_by(spec: Spec) -> str | None:
    """The component that an action works on, or an event comes to."""
    return None if "needs" in spec.fields else getattr(spec.target, "needs", None)


def _require_subject(action: nodes.ActionDef) -> None:
    if "target" not in action.values and not action.scope.has_self:
        raise Invalid(f"There is no 'self' here, so <{action.spec.name}> needs a 'target'.")


class RuleCompiler:
    """Compiles one rule or test. A mistake is reported, and the rest is still checked."""

    def __init__(self, program: "Program", rule: Rule) -> None:
        self.program = program
        self.catalog = program.catalog
        self.report = program.catalog.report
        self.rule = rule
        self._is_over = rule.event == "destroy"  # `self` is sure to have been destroyed by now

    def compile(self, node: nodes.RuleDef) -> None:
        rule, values = self.rule, node.values
        spec = self.catalog.registry[Role.ELEMENT]["on"]
        self.check_event(node)
        rule.state = self.catalog.states.get(node.state or "", 0)
        rule.after, rule.every = (self.value(spec, values, name) for name in ("after", "every"))
        rule.other = self.selection(values.get("with"))
        if control := values.get("control"):
            with self.report.catching(control.origin):
                rule.control = compile_literal(self.catalog, control, spec.fields["control"])
        rule.body = rule.actions = self.block(node.origin, node.actions, outermost=True)
        if condition := self.expression(values.get("if"), as_condition=True):
            rule.body = Block(node.origin, [steps.Branch(node.origin, condition, rule.body)])
        if turned := self.expression(values.get("when"), as_condition=True):
            rule.body = Block(node.origin, [flow.Once(node.origin, rule.key, turned, rule.body)])
        switched = self.catalog.document.switched
        if node.id and any(name == node.id or "{" in name for name in switched):
            rule.id = node.id
            rule.body = Block(
                node.origin, [changes.SwitchableStep(node.origin, node.id, rule.body)]
            )
        rule.captures = bool(node.scope.locals)
        rule.obstacle = self.dependence(node) or rule.body.obstacle

    def dependence(self, node: nodes.RuleDef) -> Problem | None:
        """What ties the rule's result to the order of its entities, or to their own locals."""
        rule, traits = self.rule, self.rule.traits
        if traits.reads_others == "other":
            cause = "it uses 'other', which an earlier run of it may have changed"
        elif traits.queries_world:
            cause = f"{traits.queries_world}() looks at the world, which an earlier run may have changed"
        elif traits.reads_others:
            cause = f"it uses '{traits.reads_others}', which may hold another entity"
        elif rule.other and rule.other.expression:
            cause = "its 'with' is worked out for each entity"
        elif captured := traits.locals & node.scope.locals.keys():
            cause = f"it uses '{min(captured)}', a local from around its entity. A <var> would do"
        else:
            return None
        return Problem(cause, rule.origin)

    def check_event(self, node: nodes.RuleDef) -> None:
        event, values, add = node.event, node.values, self.report.add
        declared = self.catalog.registry[Role.EVENT].get(event)
        if event not in self.catalog.events:
            hint = suggest(event, self.catalog.events)
            hint = hint if "Did you" in hint else " Send it with <emit>, or declare it in a plugin."
            add(values["event"].origin, f"Nothing sends the event '{event}'.{hint}")
            return
        for name, events in _ONLY_FOR.items():
            if name in values and event not in events:
                message = f"'{name}' goes only with the event {' or '.join(events)}."
                add(values[name].origin, message)
        if "with" in values and not self.catalog.has_other(event):
            add(values["with"].origin, f"A '{event}' event has no 'other' for 'with' to match.")
        if event == "timer" and not values.keys() & {"every", "after"}:
            add(node.origin, "A timer needs 'every' or 'after'.")
        self.rule.component = _needed_by(declared) if declared else None
        if event == "start" and node.state:
            add(node.origin, "'start' comes before any state. Use the event 'enter'.")
        if (
            event in ("destroy", "enter", "exit", *POINTER_EVENTS) or self.rule.component
        ) and not node.scope.has_self:
            add(node.origin, f"'{event}' happens to entities. Put this rule inside one.")

    def block(
        self, origin: Origin, actions: list[nodes.ActionDef], outermost: bool = False
    ) -> Block:
        compiled: list[Step] = []
        for action in actions:
            if self._is_over and (_is(action, "wait") or _waits(action)):
                message = "A wait ends with its entity, so nothing after this would run."
                self.report.add(action.origin, f"{message} Emit an event, and wait in the scene.")
            condition = self.expression(action.values.get("if"), as_condition=True)
            with self.report.catching(action.origin):
                step = self.step(action, outermost and "if" not in action.values)
                if step and condition:
                    step = steps.Branch(action.origin, condition, Block(action.origin, [step]))
                compiled += filter(None, [step])
            self._is_over |= _is(action, "destroy") and not action.values
        return Block(origin, compiled)

    def inner(self, holder: nodes.ActionDef, actions: list[nodes.ActionDef]) -> Block:
        """Of what they destroy, only a plain call's is sure to be gone afterwards."""
        was_over, block = self._is_over, self.block(holder.origin, actions)
        if holder.spec.name != "call" or "if" in holder.values:
            self._is_over = was_over
        return block

    def step(self, action: nodes.ActionDef, outermost: bool) -> Step | None:
        """None where a mistake has been reported."""
        origin, values, spec = action.origin, action.values, action.spec
        if spec.role is Role.ACTION:
            return self.declared(action)
        body = self.inner(action, action.body)
        local = values["as"].text.strip() if "as" in values else None
        match spec.name:
            case "set" | "add":
                return self.assign(action)
            case "let":
                return self.let(action, outermost)
            case "if":
                otherwise = self.inner(action, action.otherwise) if action.otherwise else None
                condition = self.expression(values.get("that"), as_condition=True)
                return steps.Branch(origin, condition, body, otherwise) if condition else None
            case "repeat":
                count = self.value(spec, values, "count")
                return steps.Repeat(origin, local, body, count) if count else None
            case "each":
                items = self.selection(values.get("of"))
                return steps.Each(origin, local, body, items) if items else None
            case "while":
                condition = self.expression(values.get("that"), as_condition=True)
                most = self.value(spec, values, "most")
                return flow.While(origin, condition, most, body) if condition else None
            case "call":
                return flow.Call(origin, self.variables(action), body)
            case "wait":
                if not values.keys() & {"seconds", "until"}:
                    raise Invalid("<wait> needs 'seconds' or 'until'.")
                self.rule.waits = True
                until = self.expression(values.get("until"), as_condition=True)
                return steps.Wait(origin, self.value(spec, values, "seconds"), until)
            case "tween":
                return self.tween(action)
            case "become":
                return self.become(action)
            case "change":
                return self.change(action)
            case "switch":
                name, on = (self.value(spec, values, each) for each in ("rule", "on"))
                target = self.selection(values.get("target"))
                return changes.Switch(origin, name, on, target) if name and on else None
            case "spawn":
                assert action.thing
                blueprint = partial(self.program.blueprint_of_spawn, action.thing)
                spawn = steps.Spawn(origin, blueprint, self.selection(values.get("parent")), local)
                self.program.spawns.append((spawn, action.thing, self.rule))
                return spawn
            case "destroy":
                _require_subject(action)
                self.rule.destroys = True
                return steps.Destroy(origin, self.selection(values.get("target")))
            case "emit":
                return self.emit(action)
        return self.expect(action)

    def assign(self, action: nodes.ActionDef) -> Step | None:
        add = action.spec.name == "add"
        name, value = action.values.get("name"), action.values.get("by" if add else "to")
        if name and value:
            with self.report.catching(name.origin):
                assignment = compile_assignment(self.catalog, name, value, add)
                self.rule.traits.absorb(assignment.traits)
                return steps.Assign(action.origin, assignment, name.text.strip())
        self.expression(value)  # it may hold a second mistake
        return None

    def tween(self, action: nodes.ActionDef) -> Step | None:
        values, spec = action.values, action.spec
        if not values.keys() & {"to", "by"}:
            raise Invalid("<tween> needs 'to' or 'by'.")
        names = values.keys() - {"name", "to", "by", "if"}
        options: dict[str, Any] = {name: self.value(spec, values, name) for name in sorted(names)}
        if "name" not in values:
            return None
        end = values.get("by") or values["to"]
        assignment = compile_assignment(
            self.catalog, values["name"], end, "by" in values, of_entity=True
        )
        self.rule.traits.absorb(assignment.traits)
        if assignment.holder is None:
            raise Invalid(
                "A local or an item of a list or table cannot be tweened. Use a variable."
            )
        if assignment.result.type in (ValueType.BOOL, ValueType.ENTITY, ValueType.TABLE):
            raise Invalid("A tween moves a number, a colour or a list of numbers.")
        if _waits(action) and options.get("loop") and options["loop"].constant is True:
            raise Invalid("A tween that loops never ends, so this would wait for ever.")
        self.rule.waits |= _waits(action)
        holder = self.catalog.linker.function(assignment.holder)
        return steps.Tween(action.origin, spec, holder, assignment, options)

    def become(self, action: nodes.ActionDef) -> Step | None:
        values, state = action.values, self.value(action.spec, action.values, "state")
        _require_subject(action)
        if "target" not in values and state and state.constant is not VARIABLE:
            self.rule.becomes[state.constant] = action.origin
        target = self.selection(values.get("target"))
        return steps.Become(action.origin, state, target) if state else None

    def change(self, action: nodes.ActionDef) -> Step:
        _require_subject(action)
        given, taken = [], [part.spec for part in action.parts if part.remove]
        for part in (part for part in action.parts if not part.remove):
            values = {k: _over_base(v, part.spec.fields[k].kind) for k, v in part.values.items()}
            written = {name: self.value(part.spec, values, name) for name in values}
            own = {k: v for k, v in (written | self.program.listed(part)).items() if v}
            self.rule.arguments += [(part.spec.fields[k].kind, v.constant) for k, v in own.items()]
            given.append((part.spec, own))
        return changes.Change(
            action.origin, given, taken, self.selection(action.values.get("target"))
        )

    def let(self, action: nodes.ActionDef, outermost: bool) -> Step | None:
        value = self.expression(action.values.get("to"))
        if not value or "name" not in action.values:
            return None
        name = action.values["name"].text.strip()
        held = value.type
        if name in action.scope.locals:
            held = ExpressionCompiler(self.catalog, action.scope, None).type_of_local(name)
        check_type(VARIABLE_TYPES[held], value.type, name)
        return steps.Let(action.origin, name, VARIABLE_TYPES[held], value, outermost)

    def variables(self, action: nodes.ActionDef) -> dict[str, Expression]:
        compiled = {}
        for name, variable in action.variables.items():
            with self.report.catching((variable.value or variable).origin):
                compiled[name] = self.noted(compile_variable(self.catalog, variable))
        return compiled

    def emit(self, action: nodes.ActionDef) -> Step | None:
        payload, target = self.variables(action), self.selection(action.values.get("target"))
        if "event" not in action.values:
            return None
        event = compile_literal(self.catalog, action.values["event"], action.spec.fields["event"])
        if declared := self.catalog.registry[Role.EVENT].get(event):
            for name, value in payload.items():
                with self.report.catching(action.variables[name].origin):
                    if name not in declared.fields:
                        raise unknown(f"field of '{event}' called", name, declared.fields)
                    check_type(declared.fields[name].kind, value.type, name)
        defaults = self.program.event_defaults(event)
        return steps.Emit(action.origin, event, target, payload, defaults)

    def expect(self, action: nodes.ActionDef) -> Step | None:
        that = action.values.get("that")
        condition = self.expression(that, as_condition=True)
        if not that or not condition:
            return None
        clues = {}
        for node in _outside_comprehensions(parse_expression(that.text)):
            match node:
                case ast.Compare(left, _, others):
                    sides = [left, *others]
                case ast.BoolOp(_, operands):
                    sides = [
                        side for side in operands if isinstance(side, ast.Call | ast.Attribute)
                    ]
                case ast.UnaryOp(ast.Not(), ast.Call() | ast.Attribute() as operand):
                    sides = [operand]
                case _:
                    continue
            for side in sides:
                if any(isinstance(inner, ast.Call | ast.Attribute) for inner in ast.walk(side)):
                    source = as_written(side)
                    clues[source] = compile_expression(self.catalog, source, that.scope, None)
        return steps.Expect(action.origin, that.text.strip(), condition, clues)

    def declared(self, action: nodes.ActionDef) -> Step:
        spec, values = action.spec, action.values
        if (component := _needed_by(spec)) and "target" not in values:
            if "target" in spec.fields:
                _require_subject(action)
            # As a use of its fields: the bare name would only ask whether it is there.
            self.rule.traits.needs.setdefault(f"{component}.*", action.origin)
        arguments: dict[str, Any] = {}
        selections: dict[str, Any] = {}
        for name in values.keys() & spec.fields.keys():
            if isinstance(spec.fields[name].kind, TargetsType):
                selections[name] = self.selection(values[name])
            else:
                arguments[name] = self.value(spec, values, name)
        ordered = {name: arguments[name] for name in spec.fields if name in arguments}
        self.rule.arguments += [(spec.fields[k].kind, v.constant) for k, v in ordered.items() if v]
        complete = all(name in values for name, f in spec.fields.items() if f.default is REQUIRED)
        if complete and all(ordered.values()):
            self.program.run_check(spec, ordered | dict.fromkeys(selections), {})
        return steps.Declared(action.origin, spec, ordered, dict(sorted(selections.items())))

    def noted(self, expression: Expression) -> Expression:
        self.rule.traits.absorb(expression.traits)
        return expression

    def expression(self, value: Value | None, as_condition: bool = False) -> Expression | None:
        if value:
            with self.report.catching(value.origin):
                compiled = compile_expression(
                    self.catalog, value.text, value.scope, value.origin, as_condition
                )
                return self.noted(compiled)
        return None

    def value(self, spec: Spec, values: nodes.Values, name: str) -> Expression | None:
        if value := values.get(name):
            with self.report.catching(value.origin):
                bare = name in EXPRESSION_ATTRIBUTES and spec.role is not Role.COMPONENT
                return self.noted(compile_value(self.catalog, value, spec.fields[name], bare))
        return None

    def selection(self, value: Value | None) -> TargetSelector | None:
        if value:
            with self.report.catching(value.origin):
                selection = compile_selection(self.catalog, value)
                if selection.expression:
                    self.noted(selection.expression)
                return selection
        return None
