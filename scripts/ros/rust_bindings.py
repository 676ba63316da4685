"""Writes Rust bindings for the ROS interface packages that limber needs and that lack them.

The ros-env crate includes the first `share/<package>/rust/` on AMENT_PREFIX_PATH, if it is marked
for that. The names and layout here are those of rosidl_generator_rs, so the node builds against
either.
"""

import argparse
import os
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from rosidl_adapter import parser as rosidl

REPOSITORY = Path(__file__).resolve().parents[2]
RUNTIME = "rosidl_runtime_rs"
PRIMITIVES = {
    "bool": "bool",
    "byte": "u8",
    "char": "u8",
    "float32": "f32",
    "float64": "f64",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
}
KEYWORDS = {
    *("abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "crate"),
    *("do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "if", "impl", "in"),
    *("let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref"),
    *("return", "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof"),
    *("unsafe", "unsized", "use", "virtual", "where", "while", "yield"),
}

STRUCT = """
{attributes}#[derive(Clone, Debug, PartialEq, PartialOrd)]
#[allow(non_camel_case_types)]
pub struct {name} {{ {fields} }}
impl {name} {{ {constants} }}
"""

RMW_MESSAGE = """
#[link(name = "{package}__rosidl_generator_c")]
unsafe extern "C" {{
    fn {symbol}__init(msg: *mut {name}) -> bool;
    fn {symbol}__Sequence__init(seq: *mut {sequence}, size: usize) -> bool;
    fn {symbol}__Sequence__fini(seq: *mut {sequence});
    fn {symbol}__Sequence__copy(from: *const {sequence}, to: *mut {sequence}) -> bool;
}}
impl Default for {name} {{
    #[inline] fn default() -> Self {{
        let mut msg = std::mem::MaybeUninit::<Self>::zeroed();
        assert!(unsafe {{ {symbol}__init(msg.as_mut_ptr()) }}, "out of memory");
        unsafe {{ msg.assume_init() }}
    }}
}}
impl {runtime}::SequenceAlloc for {name} {{
    #[inline] fn sequence_init(seq: &mut {sequence}, size: usize) -> bool {{
        unsafe {{ {symbol}__Sequence__init(seq, size) }}
    }}
    #[inline] fn sequence_fini(seq: &mut {sequence}) {{
        unsafe {{ {symbol}__Sequence__fini(seq) }}
    }}
    #[inline] fn sequence_copy(from: &{sequence}, to: &mut {sequence}) -> bool {{
        unsafe {{ {symbol}__Sequence__copy(from, to) }}
    }}
}}
impl {runtime}::Message for {name} {{
    type RmwMsg = Self;
    #[inline] fn into_rmw_message(msg: {cow}<'_, Self>) -> {cow}<'_, Self> {{ msg }}
    #[inline] fn from_rmw_message(msg: Self) -> Self {{ msg }}
}}
impl {runtime}::RmwMessage for {name} {{
    const TYPE_NAME: &'static str = "{package}/{kind}/{name}";
    {type_support}
}}
"""

IDIOMATIC_MESSAGE = """
impl Default for {name} {{
    #[inline] fn default() -> Self {{
        <Self as {runtime}::Message>::from_rmw_message(rmw::{name}::default())
    }}
}}
impl {runtime}::Message for {name} {{
    type RmwMsg = rmw::{name};
    #[inline] fn into_rmw_message(msg: {cow}<'_, Self>) -> {cow}<'_, rmw::{name}> {{
        {cow}::Owned(rmw::{name} {{ {to_rmw} }})
    }}
    #[inline] fn from_rmw_message(msg: rmw::{name}) -> Self {{ Self {{ {from_rmw} }} }}
}}
"""

SERVICE = """
pub struct {name};
impl {runtime}::Service for {name} {{
    type Request = {name}_Request;
    type Response = {name}_Response;
    {type_support}
}}
"""

ACTION = """
pub struct {name};
impl {runtime}::Action for {name} {{
    type Goal = {name}_Goal;
    type Result = {name}_Result;
    type Feedback = {name}_Feedback;
    type FeedbackMessage = {name}_FeedbackMessage;
    type SendGoalService = {name}_SendGoal;
    type GetResultService = {name}_GetResult;
    type CancelGoalService = crate::action_msgs::srv::rmw::CancelGoal;
    {type_support}
    fn create_goal_request(id: &[u8; 16], goal: {own}_Goal) -> {own}_SendGoal_Request {{
        {own}_SendGoal_Request {{ goal_id: {uuid} {{ uuid: *id }}, goal }}
    }}
    fn split_goal_request(it: {own}_SendGoal_Request) -> ([u8; 16], {own}_Goal) {{
        (it.goal_id.uuid, it.goal)
    }}
    fn create_goal_response(accepted: bool, at: (i32, u32)) -> {own}_SendGoal_Response {{
        let stamp = crate::builtin_interfaces::msg::rmw::Time {{ sec: at.0, nanosec: at.1 }};
        {own}_SendGoal_Response {{ accepted, stamp }}
    }}
    fn get_goal_response_accepted(it: &{own}_SendGoal_Response) -> bool {{ it.accepted }}
    fn get_goal_response_stamp(it: &{own}_SendGoal_Response) -> (i32, u32) {{
        (it.stamp.sec, it.stamp.nanosec)
    }}
    fn create_feedback_message(id: &[u8; 16], feedback: {own}_Feedback) -> {own}_FeedbackMessage {{
        {own}_FeedbackMessage {{ goal_id: {uuid} {{ uuid: *id }}, feedback }}
    }}
    fn split_feedback_message(it: {own}_FeedbackMessage) -> ([u8; 16], {own}_Feedback) {{
        (it.goal_id.uuid, it.feedback)
    }}
    fn create_result_request(id: &[u8; 16]) -> {own}_GetResult_Request {{
        {own}_GetResult_Request {{ goal_id: {uuid} {{ uuid: *id }} }}
    }}
    fn get_result_request_uuid(it: &{own}_GetResult_Request) -> &[u8; 16] {{ &it.goal_id.uuid }}
    fn create_result_response(status: i8, result: {own}_Result) -> {own}_GetResult_Response {{
        {own}_GetResult_Response {{ status, result }}
    }}
    fn split_result_response(it: {own}_GetResult_Response) -> (i8, {own}_Result) {{
        (it.status, it.result)
    }}
}}
"""
# The packages of the types that wrap every action.
ACTION_USES = {"action_msgs", "builtin_interfaces", "unique_identifier_msgs"}

TYPE_SUPPORT = """#[inline] fn get_type_support() -> *const std::ffi::c_void {{
        #[link(name = "{package}__rosidl_typesupport_c")]
        unsafe extern "C" {{ fn {getter}() -> *const std::ffi::c_void; }}
        unsafe {{ {getter}() }}
    }}"""

COW = "std::borrow::Cow"


@dataclass(frozen=True)
class Binding:
    """A field's two Rust types, and expressions that convert a `{}` between them."""

    idiomatic: str
    rmw: str
    to_rmw: str = "{}.clone()"
    from_rmw: str = "{}"


def nested(package: str, kind: str, name: str) -> Binding:
    module = f"crate::{package}::{kind}"
    message = f"<{module}::{name} as {RUNTIME}::Message>"
    return Binding(
        f"{module}::{name}",
        f"{module}::rmw::{name}",
        f"{message}::into_rmw_message({COW}::Borrowed(&{{}})).into_owned()",
        f"{message}::from_rmw_message({{}})",
    )


def element_binding(field: rosidl.Type) -> Binding:
    if field.pkg_name:
        return nested(field.pkg_name, "msg", field.type)
    if field.type in PRIMITIVES:
        return Binding(PRIMITIVES[field.type], PRIMITIVES[field.type])
    string = "WString" if field.type == "wstring" else "String"
    if field.string_upper_bound:
        bounded = f"{RUNTIME}::Bounded{string}<{field.string_upper_bound}>"
        return Binding(bounded, bounded)
    rmw = f"{RUNTIME}::{string}"
    return Binding("std::string::String", rmw, "{}.as_str().into()", "{}.to_string()")


def binding(field: rosidl.Type) -> Binding:
    element = element_binding(field)
    if not field.is_array:
        return element
    if field.is_upper_bound:
        bounded = f"{RUNTIME}::BoundedSequence<{element.rmw}, {field.array_size}>"
        return Binding(bounded, bounded)
    to_rmw = f"map(|item| {element.to_rmw.format('(*item)')})"
    from_rmw = f"map(|item| {element.from_rmw.format('item')})"
    if field.array_size:
        return Binding(
            f"[{element.idiomatic}; {field.array_size}]",
            f"[{element.rmw}; {field.array_size}]",
            f"{{}}.each_ref().{to_rmw}",
            f"{{}}.{from_rmw}",
        )
    types = f"std::vec::Vec<{element.idiomatic}>", f"{RUNTIME}::Sequence<{element.rmw}>"
    if element.idiomatic == element.rmw:
        return Binding(*types, "{}.as_slice().into()", "{}.to_vec()")
    return Binding(
        *types, f"{{}}.iter().{to_rmw}.collect()", f"{{}}.into_iter().{from_rmw}.collect()"
    )


def constant(spec: rosidl.Constant) -> str:
    if spec.type in PRIMITIVES:
        return f"pub const {spec.name}: {PRIMITIVES[spec.type]} = {str(spec.value).lower()};"
    return f'pub const {spec.name}: &\'static str = r##"{spec.value}"##;'


def type_support(package: str, kind: str, name: str, of: str) -> str:
    getter = f"rosidl_typesupport_c__get_{of}_type_support_handle__{package}__{kind}__{name}"
    return TYPE_SUPPORT.format(package=package, getter=getter)


def message(package: str, kind: str, spec: rosidl.MessageSpecification) -> tuple[str, str]:
    fields = {f.name + "_" * (f.name in KEYWORDS): binding(f.type) for f in spec.fields}
    return struct(package, kind, spec.msg_name, fields, "\n".join(map(constant, spec.constants)))


def struct(
    package: str, kind: str, name: str, fields: dict[str, Binding], constants: str = ""
) -> tuple[str, str]:
    """The idiomatic source and the rmw source."""
    fields = fields or {"structure_needs_at_least_one_member": Binding("u8", "u8")}
    common = {"name": name, "runtime": RUNTIME, "cow": COW}
    idiomatic = (STRUCT + IDIOMATIC_MESSAGE).format(
        attributes="",
        fields="".join(f"pub {key}: {b.idiomatic},\n" for key, b in fields.items()),
        constants=constants,
        to_rmw="".join(f"{key}: {b.to_rmw.format(f'msg.{key}')},\n" for key, b in fields.items()),
        from_rmw="".join(f"{k}: {b.from_rmw.format(f'msg.{k}')},\n" for k, b in fields.items()),
        **common,
    )
    rmw = (STRUCT + RMW_MESSAGE).format(
        attributes="#[repr(C)]\n",
        fields="".join(f"pub {key}: {b.rmw},\n" for key, b in fields.items()),
        constants=constants,
        package=package,
        kind=kind,
        symbol=f"{package}__{kind}__{name}",
        sequence=f"{RUNTIME}::Sequence<{name}>",
        type_support=type_support(package, kind, name, "message"),
        **common,
    )
    return idiomatic, rmw


def service(package: str, kind: str, name: str) -> tuple[str, str]:
    support = type_support(package, kind, name, "service")
    source = SERVICE.format(name=name, runtime=RUNTIME, type_support=support)
    return source, source


def action(package: str, name: str) -> list[tuple[str, str]]:
    """All but its goal, result and feedback."""
    goal, result, feedback = (
        nested(package, "action", f"{name}_{part}") for part in ("Goal", "Result", "Feedback")
    )
    uuid = nested("unique_identifier_msgs", "msg", "UUID")
    stamp = nested("builtin_interfaces", "msg", "Time")
    wrappers = {
        "FeedbackMessage": {"goal_id": uuid, "feedback": feedback},
        "SendGoal_Request": {"goal_id": uuid, "goal": goal},
        "SendGoal_Response": {"accepted": Binding("bool", "bool"), "stamp": stamp},
        "GetResult_Request": {"goal_id": uuid},
        "GetResult_Response": {"status": Binding("i8", "i8"), "result": result},
    }
    support = type_support(package, "action", name, "action")
    source = ACTION.format(
        name=name, own=f"rmw::{name}", uuid=uuid.rmw, runtime=RUNTIME, type_support=support
    )
    return [
        *(struct(package, "action", f"{name}_{part}", fields) for part, fields in wrappers.items()),
        *(service(package, "action", f"{name}_{part}") for part in ("SendGoal", "GetResult")),
        (source, ""),
    ]


def crate(package: str, folder: Path) -> tuple[dict[str, str], set[str]]:
    """The files of a package's bindings, and the packages that its interfaces use."""
    files: dict[str, str] = {}
    uses: set[str] = set()
    for kind in ("msg", "srv", "action"):
        sources = []
        for path in sorted(folder.glob(f"{kind}/*.{kind}")):
            if kind == "msg":
                specs = [rosidl.parse_message_file(package, path)]
            elif kind == "srv":
                parts = rosidl.parse_service_file(package, path)
                specs = [parts.request, parts.response]
                sources.append(service(package, kind, path.stem))
            else:
                parts = rosidl.parse_action_file(package, path)
                specs = [parts.goal, parts.result, parts.feedback]
                sources += action(package, path.stem)
                uses |= ACTION_USES
            sources += [message(package, kind, spec) for spec in specs]
            uses |= {f.type.pkg_name for spec in specs for f in spec.fields if f.type.pkg_name}
        if sources:
            files[f"src/{kind}.rs"] = "".join(idiomatic for idiomatic, _ in sources)
            files[f"src/{kind}/rmw.rs"] = "".join(rmw for _, rmw in sources)
    uses.discard(package)
    files["Cargo.toml"] = (
        f'[package]\nname = "{package}"\nversion = "0.0.0"\nedition = "2021"\n\n'
        "[package.metadata.ros-env]\ninclude = true\n\n[dependencies]\n"
    ) + "".join(f'{name} = "*"\n' for name in sorted(uses))
    return files, uses


def write_if_changed(path: Path, text: str) -> None:
    """An untouched file spares cargo a rebuild."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def find_installed(package: str) -> Path:
    for prefix in map(Path, os.environ["AMENT_PREFIX_PATH"].split(os.pathsep)):
        if (prefix / "share" / package / "package.xml").exists():
            return prefix / "share" / package
    raise SystemExit(f"the ROS package {package} is missing; `rosdep install` installs it")


def is_for_ros_env(manifest: Path) -> bool:
    """An older generator's crate has another layout, and lacks this mark."""
    mark = r"^\[package\.metadata\.ros-env\]\s*\n(?:[^\[\n].*\n|\n)*?include\s*=\s*true"
    return manifest.exists() and bool(re.search(mark, manifest.read_text(), re.MULTILINE))


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("prefix", type=Path, help="the ament prefix to write into")
    arguments.add_argument("also", nargs="*", help="packages to bind besides package.xml's")
    options = arguments.parse_args()

    wanted = [str(tag.text) for tag in ElementTree.parse(REPOSITORY / "package.xml").iter("depend")]
    wanted += [package for package in options.also if package not in wanted]
    for package in wanted:
        folder = REPOSITORY if package == "limber" else find_installed(package)
        output = options.prefix / "share" / package / "rust"
        files, uses = crate(package, folder)
        # Those of a package with good bindings may still have none, or old ones.
        wanted += sorted(uses - set(wanted))
        if folder / "rust" != output and is_for_ros_env(folder / "rust" / "Cargo.toml"):
            continue
        if any(name.endswith(".rs") for name in files):
            for name, text in files.items():
                write_if_changed(output / name, text)


if __name__ == "__main__":
    main()
