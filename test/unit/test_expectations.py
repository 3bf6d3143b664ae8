import pytest

from irc.errors import Diagnostic, Error, Position, note
from irc.tools.expectations import check_diagnostics


def error_on(line, message="it is 42 wide"):
    return Diagnostic(message, Position("a.mlir", line, 1))


@pytest.mark.parametrize(
    ("text", "diagnostics"),
    [
        ("op", []),
        ("op // expected-error {{is 42}}", [error_on(1)]),
        ("// expected-error@+2 {{42}}\n\nop", [error_on(3)]),
        ("op\n// expected-error @-1{{42}}", [error_on(1)]),
        ("op // expected-error-re {{is {{[0-9]{2}}} {{wide|tall}}}}", [error_on(1)]),
        ("// expected-error @unknown {{no place}}", [Diagnostic("no place")]),
        (
            "// expected-error @below {{42}}\n// expected-note @below {{why}}\nop",
            [error_on(3), note("why", Position("a.mlir", 3, 1))],
        ),
        (
            "op\n// expected-error @above {{one}}\n// expected-error @above {{two}}",
            [error_on(1, "two"), error_on(1, "one")],
        ),
    ],
)
def test_expectations_are_met_by_their_diagnostics_and_by_no_fewer(text, diagnostics):
    check_diagnostics(diagnostics, text, "a.mlir")
    with pytest.raises(Error, match=r"was not produced|unexpected error"):
        check_diagnostics(diagnostics[1:] if diagnostics else [error_on(1)], text, "a.mlir")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("op // expected-error {{43}}", 'a.mlir:11:7: error: expected error "43" was not produced'),
        ("op // expected-error {{4.}}", "a.mlir:11:1: error: unexpected error: it is 42 wide"),
        ("op // expected-note {{42}}", "unexpected error"),
        ("op // expected-error @+1 {{42}}", "unexpected error"),
        ("op // expected-error @next {{42}}", "to end the line"),
        ("op // expected-error {{42}", "to end the line"),
        ("op // expected-error-re {{{{[}}}}", "bad regular expression"),
    ],
)
def test_a_wrong_expectation_is_reported(text, message):
    with pytest.raises(Error) as caught:
        check_diagnostics([error_on(11)], text, "a.mlir", first_line=11)
    assert message in str(caught.value)
