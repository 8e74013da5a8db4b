"""Compiles a use of each signature in doc/reference.md against the public headers.

Usage: signatures_test.py COMPILER FOLDER:FOLDER...

A function is called with all its arguments and with only those that have no default, and must
return the type that is shown. A default value must stand in a header as it does on the page.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "doc" / "reference.md"

# One choice for each of the page's template parameters and stand-ins.
PRELUDE = """
#include <heddle/cuda.hpp>
#include <heddle/export.hpp>
#include <heddle/heddle.hpp>
#include <heddle/opencl.hpp>
#if __has_include(<heddle/mpi.hpp>)
#include <heddle/mpi.hpp>
#define HAS_MPI
#endif
#if __has_include(<dlpack/dlpack.h>)
#include <heddle/dlpack.hpp>
#define HAS_DLPACK
using Managed = DLManagedTensor;
using heddle::dlpack::Access;
#endif
using namespace heddle;
using std::int64_t;
using T = float;
using I = int;
using U = unsigned;
using C = Complex<T>;
using Member = T;
constexpr int N = 2, M = 3, K = 3, Rows = 3, Columns = 3;
using V = Vec<T, K>;
struct P { Vec<T, N> position; };
HEDDLE_STRUCT(P, position);
template <class X> using Value = Expr<X>;
template <class X> using Function = std::function<X>;
template <int Axes> using PerAxis = detail::PerAxis<Axes>;
template <int Axes> using Corner = detail::Corner<Axes>;
template <class X> using Reduction = detail::ReducingTo<X>;
template <class X> using Masked = detail::Masked<X>;
using Branch = detail::OpenBranch;
using Subscript = Index;
using FaceValue = const Scalar<T>&;
using State = Field<T, N>&;
using Rate = Function<Expr<T>(Expr<T>)>;
using detail::Counts, detail::Named, detail::Path, detail::RawOperand, detail::Spacing;
"""

DECLARATION = re.compile(r"(\}|\S[\s\S]*?[;{]) *\n((?: *// Also:.*\n)*)")
HEAD = r"(?:template <(?P<head>[^>]*)> )?"
SCOPE = re.compile(HEAD + r"(?P<kind>class|struct|namespace) (?P<name>\w+(?:<.*>)?) \{")
FUNCTION = re.compile(
    HEAD + r"(?P<prefix>static |explicit )?(?:(?P<result>[^(]+) )?(?P<name>operator\(\)|[^ (]+)"
    r"\((?P<parameters>.*)\)(?P<const> const)?;"
)
VARIABLE = re.compile(r"(?P<type>[^=]+) (?P<name>\w+)(?: = (?P<default>.*))?;?")


def declarations() -> Iterator[tuple[int, str, list[str]]]:
    """Each with its line, and the names that `// Also:` gives the same signature."""
    page = PAGE.read_text(encoding="utf-8")
    for block in re.finditer(r"```c\+\+\n(.*?)```", page, flags=re.DOTALL):
        code = re.sub(r"//(?! Also:).*", "", block[1])
        for found in DECLARATION.finditer(code):
            line = page.count("\n", 0, block.start(1)) + code.count("\n", 0, found.start()) + 1
            yield line, " ".join(found[1].split()), found[2].replace("// Also:", "").split()


def split(items: str) -> list[str]:
    """At the commas that no bracket encloses."""
    parts, depth = [""], 0
    for letter in items:
        depth += (letter in "<({") - (letter in ">)}")
        if letter == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part]


def template_arguments(head: str | None) -> str:
    return f"<{', '.join(item.split()[1] for item in split(head))}>" if head else ""


def parse(pattern: re.Pattern[str], text: str) -> re.Match[str]:
    return pattern.fullmatch(text) or sys.exit(f"{PAGE}: cannot read `{text}`")


def same(expression: str, kind: str) -> str:
    return f"static_assert(std::is_same_v<decltype({expression}), {kind}>);"


def default_check(variable: re.Match[str], headers: str) -> str:
    text = f"{variable['name']} = {variable['default']}"
    if variable["default"] is None or re.search(re.escape(text) + "[,;)]", headers):
        return ""
    return f'static_assert(false, "no header has {text}");'


def function_check(found: re.Match[str], name: str, owner: str, space: str, headers: str) -> str:
    listed = re.sub(r"([\w<>&]+)\.\.\. (\w+)", r"\1 \2_0, \1 \2_1", found["parameters"])
    parameters = [parse(VARIABLE, item) for item in split(listed)]
    declared = [f"{each['type']} {each['name']}" for each in parameters]
    name = name if re.match(r"\w", name) else f"operator{name}"
    if not found["result"]:
        callee = owner
    elif not owner or found["prefix"] == "static ":
        callee = f"{owner or space}::{name}{template_arguments(found['head'])}"
    else:
        callee = f"self.{name}"
        declared.append(f"{owner}{found['const'] or ''}& self")
    result = re.sub(r"(\w+<\w+>)\.\.\.", r"\1, \1", found["result"] or owner)
    body = "".join(default_check(each, headers) for each in parameters)
    for given in (parameters, [each for each in parameters if each["default"] is None]):
        arguments = ", ".join(f"std::forward<{each['type']}>({each['name']})" for each in given)
        body += f"(void){callee}({arguments});" + same(f"{callee}({arguments})", result)
    return f"[]({', '.join(declared)}) {{ {body} }};"


def checks(headers: str) -> Iterator[str]:
    owner, space = "", "heddle"
    for line, text, others in declarations():
        yield f'#line {line} "{PAGE}"'
        if scope := SCOPE.fullmatch(text):
            if scope["kind"] == "namespace":
                space = f"heddle::{scope['name']}"
                is_optional = scope["name"] in ("dlpack", "mpi")
                yield f"#ifdef HAS_{scope['name'].upper()}" if is_optional else "#if 1"
            else:
                suffix = "" if "<" in scope["name"] else template_arguments(scope["head"])
                owner = ("" if space == "heddle" else f"{space}::") + scope["name"] + suffix
        elif text == "};":
            owner = ""
        elif text == "}":
            space = "heddle"
            yield "#endif"
        elif enum := re.fullmatch(r"enum class (\w+) \{(.*)\};", text):
            yield "".join(f"(void){enum[1]}::{value};" for value in split(enum[2]))
        elif alias := re.fullmatch(HEAD + r"using (\w+) = (.*);", text):
            name = f"{owner or space}::{alias[2]}{template_arguments(alias['head'])}"
            yield f"static_assert(std::is_same_v<{name}, {alias[3]}>);"
        elif function := FUNCTION.fullmatch(text):
            names = [function["name"], *others]
            yield "".join(function_check(function, name, owner, space, headers) for name in names)
        else:
            member = parse(VARIABLE, text.rstrip(";"))
            names = [member["name"], *others]
            yield "".join(same(f"{owner}::{name}", member["type"]) for name in names)
            yield default_check(member, headers)


def main(compiler: str, path: str) -> int:
    folders = [Path(folder) for folder in path.split(":") if folder]
    files = (file for folder in folders for file in folder.glob("heddle/**/*.hpp"))
    headers = " ".join(word for file in files for word in file.read_text("utf-8").split())
    source = "\n".join([PRELUDE, "int main() {", *checks(headers), "}"])
    command = [compiler, "-std=c++20", "-fsyntax-only", "-w", *(f"-I{each}" for each in folders)]
    return subprocess.run([*command, "-xc++", "-"], input=source, text=True, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
