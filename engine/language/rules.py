"""Compiles rules and their actions into steps."""

from typing import Any

from engine.compiler import nodes
from engine.compiler.attributes import (
    Assignment,
    TargetSelector,
    compile_expression,
    compile_literal,
    compile_selection,
    compile_value,
    compile_variable,
)
from engine.compiler.codegen import Expression
from engine.compiler.elements import EXPRESSION_ATTRIBUTES
from engine.compiler.nodes import Value
from engine.compiler.other_filters import required_selectors
from engine.compiler.parser import Parser
from engine.compiler.program import Program
from engine.compiler.rules import ANYTHING, Rule
from engine.document import Element
from engine.errors import Invalid, Origin, Problem, suggest
from engine.language.steps import (
    BlockStep,
    BranchStep,
    ConsumeStep,
    DeclaredStep,
    Step,
    SwitchableStep,
    WhenStep,
)
from engine.schema.field_types import TargetsType
from engine.schema.spec import REQUIRED, Role, Spec


def compile_rule(program: Program, rule: Rule, node: nodes.RuleDef) -> None:
    RuleCompiler(program, rule, node).compile()


def read_attributes(parser: Parser, element: Element, action: nodes.ActionDef) -> None:
    action.values = parser.values(element, action.spec, action.scope, ["if"])


class LanguageAction:
    """The base of actions that contain others or need compiling. Simpler ones use `@action`.

    One that is not control flow has a method `perform(self, run)`, which Python's calls reach. Its
    fields then hold values, and not expressions. It may take further keywords.
    """

    @staticmethod
    def parse(parser: Parser, element: Element, action: nodes.ActionDef, key: str) -> nodes.Scope:
        """Fills in `action`, and returns the scope for the actions that follow it."""
        action.values = parser.leaf(element, action.spec, action.scope, ["if"])
        return action.scope

    @staticmethod
    def compile(compiler: "RuleCompiler", action: nodes.ActionDef) -> Step | None:
        """Returns None if a mistake has been reported."""
        raise NotImplementedError


class RuleCompiler:
    """Compiles one rule or test. After reporting a mistake, it goes on to check the rest."""

    def __init__(self, program: Program, rule: Rule, node: nodes.RuleDef) -> None:
        self.program, self.catalog, self.report = program, program.catalog, program.catalog.report
        self.rule, self.node = rule, node
        # Whether `self` is certain to be destroyed before the action being compiled runs.
        self.self_is_destroyed = rule.event == "destroy"

    def compile(self) -> None:
        rule, node, values = self.rule, self.node, self.node.values
        spec = self.catalog.registry[Role.ELEMENT]["on"]
        if node.event:
            self.check_event(node)
        rule.state = self.catalog.states.get(node.state or "", 0)
        rule.after, rule.every = (self.value(spec, values, name) for name in ("after", "every"))
        rule.other = self.selection(values.get("with"))
        if control := values.get("control"):
            with self.report.catching(control.origin):
                rule.control = compile_literal(self.catalog, control, spec.fields["control"])
        body = self.block(node.origin, node.actions)
        body.rule = rule
        if consume := values.get("consume"):
            with self.report.catching(consume.origin):
                rule.consumes = compile_literal(self.catalog, consume, spec.fields["consume"])
        if rule.consumes:
            body.steps.insert(0, ConsumeStep(node.origin))
        if condition := self.expression(values.get("if"), as_condition=True):
            body = BlockStep(node.origin, [BranchStep(node.origin, condition, body)])
        if when := self.expression(values.get("when"), as_condition=True):
            body = BlockStep(node.origin, [WhenStep(node.origin, rule, when, body)])
        switched = self.catalog.game_def.switched_rules
        if node.id and any(name == node.id or "{" in name for name in switched):
            rule.id = node.id
            body = BlockStep(node.origin, [SwitchableStep(node.origin, node.id, body)])
        rule.body, rule.captures = body, bool(node.scope.locals)
        rule.captured = frozenset(rule.traits.locals & node.scope.locals.keys())
        rule.batch_blocker = body.batch_blocker
        if rule.other and rule.other.selector:
            rule.other_selectors = frozenset([rule.other.selector])
        elif node.event and self.catalog.has_other(node.event):
            rule.other_selectors = required_selectors(self.catalog, node)
        if rule.other and rule.other.expression:
            rule.batch_blocker = Problem("its 'with' is worked out for each entity", rule.origin)

    def check_event(self, node: nodes.RuleDef) -> None:
        event, values, add = node.event, node.values, self.report.add
        declared = self.catalog.registry[Role.EVENT].get(event)
        if event not in self.catalog.events:
            hint = suggest(event, self.catalog.events)
            hint = hint if "Did you" in hint else " Send it with <emit>, or declare it in a plugin."
            add(values["event"].origin, f"Nothing sends the event '{event}'.{hint}")
            return
        specs = self.catalog.registry[Role.EVENT].values()
        for name in values:
            events = [spec.name for spec in specs if name in spec.options["attributes"]]
            if events and event not in events:
                message = f"'{name}' goes only with the event {' or '.join(events)}."
                add(values[name].origin, message)
        if "with" in values and not self.catalog.has_other(event):
            add(values["with"].origin, f"A '{event}' event has no 'other' for 'with' to match.")
        if event == "timer" and not values.keys() & {"every", "after"}:
            add(node.origin, "A timer needs 'every' or 'after'.")
        self.rule.component = declared.options["needs"] if declared else None
        if event == "start" and node.state:
            add(node.origin, "'start' comes before any state. Use the event 'enter'.")
        if declared and declared.options["to_entities"] and not node.scope.has_self:
            add(node.origin, f"'{event}' happens to entities. Put this rule inside one.")

    def block(self, origin: Origin, actions: list[nodes.ActionDef]) -> BlockStep:
        steps: list[Step] = []
        for action in actions:
            condition = self.expression(action.values.get("if"), as_condition=True)
            with self.report.catching(action.origin):
                if action.spec.role is Role.ACTION:
                    step: Step | None = self.declared_step(action)
                else:
                    step = action.spec.target.compile(self, action)
                if step and condition:
                    step = BranchStep(action.origin, condition, BlockStep(action.origin, [step]))
                steps += filter(None, [step])
        return BlockStep(origin, steps)

    def optional_block(self, origin: Origin, actions: list[nodes.ActionDef]) -> BlockStep:
        """Compiles a block that may not run, so a `<destroy>` in it is not certain."""
        was_destroyed, block = self.self_is_destroyed, self.block(origin, actions)
        self.self_is_destroyed = was_destroyed
        return block

    def note_assignment(self, assignment: Assignment) -> None:
        self.rule.traits.merge(assignment.traits)
        self.rule.changes |= assignment.changes
        self.rule.edits |= assignment.edits
        if "scene.time_scale" in assignment.changes:
            self.rule.scales_time = "time_scale" in self.catalog.core_settings

    def target(self, action: nodes.ActionDef) -> TargetSelector | None:
        """Compiles an action's `target`, if any. With one, the rule may change any entity."""
        if "target" in action.values:
            self.rule.changes.add(ANYTHING)
        return self.selection(action.values.get("target"))

    def note_wait(self, action: nodes.ActionDef) -> None:
        """Marks the rule as one that waits, and reports a wait that could never end."""
        self.rule.waits, self.rule.holds_time = True, self.rule.scales_time
        if self.self_is_destroyed:
            message = "A wait ends with its entity, so nothing after this would run."
            self.report.add(action.origin, f"{message} Emit an event, and wait in the scene.")

    def require_subject(self, action: nodes.ActionDef) -> None:
        """Checks that an action with no `target` has a `self` to act on."""
        self.rule.traits.uses_self |= "target" not in action.values
        if "target" not in action.values and not action.scope.has_self:
            raise Invalid(f"There is no 'self' here, so <{action.spec.name}> needs a 'target'.")

    def variables(self, action: nodes.ActionDef) -> dict[str, Expression]:
        compiled = {}
        for name, variable in action.variables.items():
            with self.report.catching((variable.value or variable).origin):
                compiled[name] = self.track(compile_variable(self.catalog, variable))
        return compiled

    def declared_step(self, action: nodes.ActionDef) -> Step:
        """Compiles an action that was declared with `@action`."""
        spec, values = action.spec, action.values
        if spec.options["changes_entities"]:
            self.rule.changes.add(ANYTHING)
        if (component := spec.options["needs"]) and "target" not in values:
            if "target" in spec.fields:
                self.require_subject(action)
            # ".*" makes this a use of the component. A bare name would only test for it.
            self.rule.traits.self_names.setdefault(f"{component}.*", action.origin)
        arguments: dict[str, Any] = {}
        selections: dict[str, Any] = {}
        for name in values.keys() & spec.fields.keys():
            if isinstance(spec.fields[name].field_type, TargetsType):
                selections[name] = self.selection(values[name])
            else:
                arguments[name] = self.value(spec, values, name)
        ordered = {name: arguments[name] for name in spec.fields if name in arguments}
        self.rule.arguments += [
            (spec.fields[k].field_type, v.constant) for k, v in ordered.items() if v
        ]
        complete = all(name in values for name, f in spec.fields.items() if f.default is REQUIRED)
        if complete and all(ordered.values()):
            self.program.declarations.run_check(spec, ordered | dict.fromkeys(selections), {})
        return DeclaredStep(action.origin, spec, ordered, dict(sorted(selections.items())))

    def track(self, expression: Expression) -> Expression:
        """Adds an expression's dependencies to the rule's."""
        self.rule.traits.merge(expression.traits)
        return expression

    def expression(self, value: Value | None, as_condition: bool = False) -> Expression | None:
        if value:
            with self.report.catching(value.origin):
                compiled = compile_expression(
                    self.catalog, value.text, value.scope, value.origin, as_condition
                )
                return self.track(compiled)
        return None

    def value(self, spec: Spec, values: nodes.Values, name: str) -> Expression | None:
        if value := values.get(name):
            with self.report.catching(value.origin):
                is_expression = name in EXPRESSION_ATTRIBUTES and spec.role is not Role.COMPONENT
                return self.track(
                    compile_value(self.catalog, value, spec.fields[name], is_expression)
                )
        return None

    def selection(self, value: Value | None) -> TargetSelector | None:
        if value:
            with self.report.catching(value.origin):
                selection = compile_selection(self.catalog, value)
                if selection.expression:
                    self.track(selection.expression)
                return selection
        return None
