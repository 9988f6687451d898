"""Adds the members that Lombok generates, each at the line of the field or type that asks."""

from __future__ import annotations

from collections.abc import Sequence

from stratagraph.languages.java import forms
from stratagraph.languages.java.implied_members import generate, own_field
from stratagraph.languages.java.walker import JavaWalker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import NOTHING, Definition, Parameter

Options = dict[str, str]  # an annotation's arguments, by their text or their last name
Annotations = dict[str, Options]

_LOGGERS = {
    "Slf4j": "org.slf4j.Logger",
    "XSlf4j": "org.slf4j.ext.XLogger",
    "Log": "java.util.logging.Logger",
    "Log4j": "org.apache.log4j.Logger",
    "Log4j2": "org.apache.logging.log4j.Logger",
    "CommonsLog": "org.apache.commons.logging.Log",
    "JBossLog": "org.jboss.logging.Logger",
    "Flogger": "com.google.common.flogger.FluentLogger",
}
_CONSTRUCTORS = ("NoArgsConstructor", "RequiredArgsConstructor", "AllArgsConstructor")
_PLURALS = (("ies", "y"), ("sses", "ss"), ("uses", "us"), ("xes", "x"), ("hes", "h"), ("s", ""))


class Lombok:
    def __init__(self, walker: JavaWalker) -> None:
        self.walker = walker
        self.definitions, self.expressions = walker.definitions, walker.expressions
        self._taken: set[tuple[int, str, int]] = set()  # type, method, arity

    def add_members(self, index: int, members: list[int]) -> None:
        """Call this inside the type, after its body."""
        definitions = self.definitions
        self._taken = {
            (each.parent, each.name, len(each.parameters))
            for each in definitions[index:]
            if each.kind == f.FUNCTION
        }
        owner, written = definitions[index], [definitions[i] for i in members]
        marks = self._annotations(owner)
        fields = [each for each in written if each.kind == f.FIELD and each.name[:1] != "$"]
        for field in fields:
            self._accessors(field, marks)
        state = [field for field in fields if not field.flags & f.STATIC]
        settable = [field for field in state if not _is_fixed(field, self._annotations(field))]
        self._constructors(owner, marks, settable, written)
        for mark in ("Builder", "SuperBuilder"):
            if mark in marks:
                self._builder(owner, self._own_type(), settable, marks[mark], mark != "Builder")
        for method in written:
            if method.kind == f.FUNCTION and "Builder" in (asked := self._annotations(method)):
                built = method.type or self._own_type()
                self._builder(method, built, method.parameters, asked["Builder"], False)
        for mark, logger in _LOGGERS.items():
            if mark in marks and all(field.name != "log" for field in fields):
                log = Definition(f.FIELD, "constant", "log", index, owner.line, owner.line)
                log.flags, log.visibility = f.STATIC | forms.FINAL | f.GENERATED, "private"
                log.signature = f"private static final {logger.rpartition('.')[2]} log"
                log.type = self.walker.intern(ex.ModuleRef(logger))
                definitions.append(log)

    def _annotations(self, annotated: Definition | Parameter) -> Annotations:
        """Lombok's own annotations on it: not Spring's @Value, for one."""
        expressions, imports = self.expressions, self.walker.lombok_imports
        marks: Annotations = {}
        for index in annotated.annotations:
            written = expressions[index]
            call = written if type(written) is ex.Call else ex.Call(index)
            path = self.walker.spelled(call.callee).split(".")
            by_wildcard = "*" in imports and path[0] not in self.walker.facts.bindings
            if path[0] == "lombok" or path[0] in imports or by_wildcard:
                marks[path[-1]] = dict(map(self._option, call.arguments))
        return marks

    def _option(self, argument: int) -> tuple[str, str]:
        given = self.expressions[argument]
        option = given if type(given) is ex.Pair else ex.Pair("value", argument)
        value = self.expressions[option.value]
        if type(value) is ex.String or type(value) is ex.Literal:
            return option.name, value.text
        return option.name, ex.written_name(self.expressions, option.value)

    def _own_type(self) -> int:
        own = self.walker.intern(ex.DefinitionRef(self.walker.current))
        count = len(self.definitions[self.walker.current].type_parameters)
        variables = [
            self.walker.intern(ex.TypeParameterRef(self.walker.current, i)) for i in range(count)
        ]
        return self.walker.intern(ex.Apply(own, tuple(variables))) if variables else own

    def _method(
        self,
        at: Definition,
        name: str,
        result: int,
        parameters: Sequence[Parameter] = (),
        flags: int = 0,
        access: str = "PUBLIC",
    ) -> Definition | None:
        """Lombok leaves a method out if one of that name and arity is written."""
        key = (self.walker.current, name, len(parameters))
        if access == "NONE" or (result and key in self._taken) or not name:
            return None
        self._taken.add(key)
        method = generate(self.walker, at, name, result, parameters, flags)
        method.visibility = access.lower()
        is_self = type(self.expressions[result]) is ex.Literal
        words = (
            "" if access == "PACKAGE" else method.visibility,
            "static" if flags & f.STATIC else "",
            self.definitions[self.walker.current].name
            if is_self
            else result and self._in_full(result),
            name,
        )
        listed = ", ".join([f"{self._in_full(each.type)} {each.name}" for each in parameters])
        method.signature = f"{' '.join([word for word in words if word])}({listed})"
        return method

    def _in_full(self, index: int) -> str:
        expression = self.expressions[index]
        if type(expression) is not ex.Apply:
            return self.walker.spelled(index)
        arguments = ", ".join(map(self._in_full, expression.arguments))
        return f"{self.walker.spelled(index)}<{arguments}>"

    def _accessors(self, field: Definition, of_type: Annotations) -> None:
        static = field.flags & f.STATIC
        if not static and ("Value" in of_type or "FieldDefaults" in of_type):
            defaults = of_type.get("FieldDefaults", {"level": "PRIVATE", "makeFinal": "true"})
            if field.visibility == "package":
                field.visibility = defaults.get("level", "package").lower()
            if defaults.get("makeFinal") == "true" and "NonFinal" not in self._annotations(field):
                field.flags |= forms.FINAL
        marks = ({} if static else of_type) | self._annotations(field)
        style = marks.get("Accessors", {})
        fluent = style.get("fluent") == "true"
        stem = field.name[:1].upper() + field.name[1:]
        is_flag = self.walker.spelled(field.type) == "boolean"
        if is_flag and field.name.startswith("is") and field.name[2:3].isupper():
            stem = field.name[2:]
        held, given = own_field(self.walker, field.name), [Parameter(field.name, field.type)]
        index = len(self.definitions)
        if access := _access(marks, "Getter", "Data", "Value"):
            name = field.name if fluent else ("is" if is_flag else "get") + stem
            if getter := self._method(field, name, field.type, (), static, access):
                getter.values = [held]
                self.walker.sites += (f.READ, held, index, field.line)
                index += 1
        if not field.flags & forms.FINAL and (access := _access(marks, "Setter", "Data")):
            chains = style.get("chain", style.get("fluent")) == "true" and not static
            result = self._own_type() if chains else self.walker.primitive("void")
            name = field.name if fluent else f"set{stem}"
            if self._method(field, name, result, given, static, access):
                written = self.walker.add(
                    ex.Assign(held, self.walker.add(ex.ParameterRef(index, 0)))
                )
                self.walker.sites += (f.WRITTEN, written, index, field.line)
        if access := _access(marks, "With", "Wither"):
            self._method(field, f"with{stem}", self._own_type(), given, 0, access)

    def _constructors(
        self,
        owner: Definition,
        marks: Annotations,
        settable: list[Definition],
        written: list[Definition],
    ) -> None:
        asked = {name: marks[name] for name in _CONSTRUCTORS if name in marks}
        if not asked and all(each.form != "constructor" for each in written):
            if "Value" in marks or "Builder" in marks:
                asked = {"AllArgsConstructor": marks.get("Value", {"access": "PACKAGE"})}
            elif "Data" in marks:
                asked = {"RequiredArgsConstructor": marks["Data"]}
        for name, options in asked.items():
            fields = [] if name == "NoArgsConstructor" else settable
            if name == "RequiredArgsConstructor":
                fields = [
                    field
                    for field in fields
                    if not field.values
                    and (field.flags & forms.FINAL or "NonNull" in self._annotations(field))
                ]
            parameters = [Parameter(field.name, field.type) for field in fields]
            access = options.get("access", "PUBLIC")
            if access == "NONE":
                continue
            factory = options.get("staticName") or options.get("staticConstructor")
            hidden = factory or owner.form == "enum"
            for position, field in enumerate(fields):
                given = self.walker.add(ex.ParameterRef(len(self.definitions), position))
                self.walker.initialized.append((field.name, given))
            self._method(owner, owner.name, NOTHING, parameters, 0, "PRIVATE" if hidden else access)
            if factory:
                made = self.walker.intern(ex.DefinitionRef(self.walker.current))
                self._method(owner, factory, made, parameters, f.STATIC, access)

    def _builder(
        self,
        at: Definition,
        built: int,
        properties: Sequence[Definition | Parameter],
        options: Options,
        inherits: bool,
    ) -> None:
        owner = self.walker.current
        name = options.get("builderClassName") or f"{self.walker.spelled(built)}Builder"
        index = self._builder_class(at, name)
        builder = self.walker.intern(ex.DefinitionRef(index))
        self._method(at, options.get("builderMethodName", "builder"), builder, (), f.STATIC)
        if options.get("toBuilder") == "true":
            self._method(at, "toBuilder", builder)
        if inherits and self.walker.superclass:
            inherited = f"{ex.written_name(self.expressions, self.walker.superclass)}Builder"
            self.definitions[index].bases = [
                self.walker.intern(ex.Member(self.walker.superclass, inherited))
            ]
        self.walker.current = index
        itself = self.walker.intern(ex.Literal("self", ""))
        prefix = options.get("setterPrefix", "")
        for each in properties:
            line = each if isinstance(each, Definition) else at
            setters = [(each.name, [Parameter(each.name, each.type)])]
            if (singular := self._annotations(each).get("Singular")) is not None:
                one = singular.get("value") or _singular(each.name)
                declared = self.expressions[each.type]
                items = declared.arguments if type(declared) is ex.Apply else (NOTHING,)
                setters.append((one, [Parameter(one, item) for item in items]))
                self._method(line, _prefixed("clear", each.name), itself)
            for setter, parameters in setters:
                self._method(line, _prefixed(prefix, setter), itself, parameters)
        self._method(at, options.get("buildMethodName", "build"), built)
        self.walker.current = owner

    def _builder_class(self, at: Definition, name: str) -> int:
        """Lombok fills in a builder that is partly written."""
        definitions = self.definitions
        for index in range(self.walker.current, len(definitions)):
            each = definitions[index]
            if (each.kind, each.parent, each.name) == (f.TYPE, self.walker.current, name):
                return index
        flags, signature = f.STATIC | f.GENERATED, f"public static class {name}"
        line = at.line
        definitions.append(
            Definition(f.TYPE, "class", name, self.walker.current, line, line, flags)
        )
        definitions[-1].signature = signature
        return len(definitions) - 1


def _access(marks: Annotations, own: str, *implying: str) -> str:
    if own in marks:
        return marks[own].get("value", "PUBLIC")
    return "PUBLIC" if any(mark in marks for mark in implying) else ""


def _is_fixed(field: Definition, marks: Annotations) -> bool:
    return bool(field.flags & forms.FINAL and field.values) and "Default" not in marks


def _prefixed(prefix: str, name: str) -> str:
    return prefix + name[:1].upper() + name[1:] if prefix else name


def _singular(name: str) -> str:
    endings = (name.removesuffix(many) + one for many, one in _PLURALS if name.endswith(many))
    return next(endings, "")
