// The debugging ops, which print a scalar or stop the kernel.
#include <fmt/printf.h>

#include "frontends/ir/lowering/lowering.hpp"
#include "frontends/ir/ops/table.hpp"

namespace ptosim::ir {
namespace {

using Kind = Type::Kind;

/// Returns the letter that ends the format's only conversion, such as d for %5d, if it has one.
std::optional<char> conversion_of(Lowering& lowering, const Attribute& format) {
  constexpr std::size_t kLongestModifiers = 8;
  std::optional<char> letter;
  const std::string& text = format.text;
  for (std::size_t at = 0; (at = text.find('%', at)) != std::string::npos;) {
    const std::size_t end = text.find_first_not_of("0123456789+-.# hl", at + 1);
    const bool is_percent = end == at + 1 && text[end] == '%';
    if (!is_percent) {
      if (end == std::string::npos || letter || end - at > kLongestModifiers ||
          std::string_view("diuxXocfFeEgG").find(text[end]) == std::string_view::npos) {
        lowering.fail(format.position, "the format must have at most one conversion, for a number");
      }
      letter = text[end];
    }
    at = end + 1;
  }
  return letter;
}

void print(Lowering& lowering) {
  const Attribute& format = lowering.attribute("format");
  const Value value = lowering.operand("scalar", Lowering::kIntegers | Lowering::Kinds{Kind::Float});
  const bool as_float =
      std::string_view("fFeEgG").find(conversion_of(lowering, format).value_or('d')) != std::string_view::npos;
  const auto text = [format = format.text, as_float, type = value.type](const Slot& slot) {
    const isa::Scalar scalar = scalar_of(slot, type.dtype);
    const int64_t whole = type.kind == Kind::Bool ? -scalar.integer() : scalar.as(isa::DType::I64).integer();
    try {
      if (as_float) return fmt::sprintf(format, scalar.real());
      return type.bit_width() <= 32 && isa::info_of(type.dtype).is_signed
                 ? fmt::sprintf(format, static_cast<int32_t>(whole))
                 : fmt::sprintf(format, whole);
    } catch (const fmt::format_error& error) {
      throw isa::invalid("the format is not valid: {}", error.what());
    }
  };
  text(slot_of({value.type.dtype}));
  lowering.emit([text, slot = value.slot](Frame& frame) { frame.core().print(text(frame.slots[slot]), frame.origin); });
}

void stop(const Frame& frame, const std::string& cause) {
  sim::Finding finding =
      sim::Finding::at(*frame.origin.site, sim::FindingKind::Trap, cause + frame.origin.in_iteration());
  finding.arguments = frame.origin.site->arguments;
  frame.runner.trap(std::move(finding));
}

void trap(Lowering& lowering) {
  lowering.emit([](Frame& frame) { stop(frame, "the kernel stops at this trap"); });
}

void assertion(Lowering& lowering) {
  lowering.emit([condition = lowering.operand("condition", {Kind::Bool}).slot,
                 message = lowering.attribute("msg").text](Frame& frame) {
    if (frame.integer(condition) == 0) stop(frame, "this assertion fails: " + message);
  });
}

}  // namespace

std::vector<OpForm> debug_forms() {
  return {
      {"pto.print", "prints a scalar with a format of C's printf", "ins ( $format , %scalar : !scalar ) {}", print},
      {"pto.trap", "stops the launch with a finding", "{}", trap},
      {"cf.assert", "", "%condition , $msg {}", assertion},
  };
}

}  // namespace ptosim::ir
