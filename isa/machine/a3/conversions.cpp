// The vector unit's conversions between element types. A name gives the two types, and its last letter the rounding.
#include <algorithm>

#include "isa/machine/families.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::machine::conversions {
namespace {

using enum DType;

/// The attribute of tcvt that makes an integer result saturate.
constexpr std::size_t kSaturates = 1;

/// A pair of types that the hardware converts, with the last letters of its names. A space stands for no letter.
struct Conversion {
  DType from;
  DType to;
  std::string_view endings;
};

constexpr auto kConversions = std::to_array<Conversion>({
    {F32, F32, "rafcz"}, {F32, F16, " rafczo"}, {F32, BF16, "rafcz"}, {F32, I16, "rafcz"},  {F32, I32, "rafcz"},
    {F32, I64, "rafcz"}, {F16, F32, " "},       {F16, I32, "rafcz"},  {F16, I16, "rafcz"},  {F16, I8, " rafcz"},
    {F16, U8, " rafcz"}, {F16, I4x2, " rafcz"}, {BF16, F32, " "},     {BF16, I32, "rafcz"}, {I64, F32, "rafcz"},
    {I64, I32, " "},     {I32, F32, " rafcz"},  {I32, I16, " "},      {I32, I64, " "},      {I16, F16, " rafcz"},
    {I16, F32, " "},     {I8, F16, " "},        {U8, F16, " "},       {I4x2, F16, " "},
});

/// A rounding, with its letter in the name of an instruction and its rmode in tcvt.
struct Ending {
  char letter;
  std::string_view mode;
  std::string_view words;
};

constexpr auto kEndings = std::to_array<Ending>({{' ', "RINT", "to the nearest, with ties to even"},
                                                 {'r', "RINT", "to the nearest, with ties to even"},
                                                 {'a', "ROUND", "to the nearest, with ties away from zero"},
                                                 {'f', "FLOOR", "down"},
                                                 {'c', "CEIL", "up"},
                                                 {'z', "TRUNC", "towards zero"},
                                                 {'o', "ODD", "to odd"}});

std::string spelling_of(DType dtype) {
  if (dtype == I4x2) return "s4";
  const std::string_view name = name_of(dtype);
  return name.starts_with('i') ? fmt::format("s{}", name.substr(1)) : std::string(name);
}

void decode_conversion(Decoder& decoder) {
  decoder.operation.attributes[kSaturates] = (decoder.registers.control & kCtrlConversionWraps) == 0 ? 1 : 0;
  decode_lanewise(decoder);
}

void decode_dequantising(Decoder& decoder) {
  const uint64_t scale = decoder.required(decoder.registers.dequant_scale, "set_deqscale");
  decoder.operation.scalars[2] = Scalar{F16, scale & UINT16_MAX};
  decode_lanewise(decoder);
}

void dequantise(const Call& call) {
  write(call.views[kDst], Lanes<double>(read<int64_t>(call.views[1]).cast<double>() * call.scalar(2).real()));
}

Row conversion(DType from, DType to, Row row) {
  const auto bits = [](DType dtype) { return is_packed(dtype) ? 4 : 8 * size_of(dtype); };
  // The vendor's compiler has no 4-bit type, so such an operand may have any pointer.
  row.parameters = Parameters{dst().typed(is_packed(to) ? Typing::Free : Typing::Dst),
                              src().typed(is_packed(from) ? Typing::Free : Typing::Src)} +
                   kUnaryStrides;
  row.types = {{to, from}};
  row.pipe = Pipe::V;
  row.op.cost = 4 * bits(to) <= bits(from)   ? CostClass::VectorPack
                : 4 * bits(from) <= bits(to) ? CostClass::VectorUnpack
                                             : CostClass::VectorConvert;
  row.op.traits = {Trait::Converts, Trait::Elementwise};
  return row;
}

}  // namespace

std::vector<Row> rows() {
  const std::vector<std::string_view>& modes = tile_op("tcvt").attributes.front().choices;
  std::vector<Row> rows{conversion(I32, F16,
                                   {.name = "vconv_deq",
                                    .summary = "converts i32 to f16, times DEQSCALE",
                                    .decode = decode_dequantising,
                                    .op = {.compute = dequantise}})};
  for (const auto& [from, to, endings] : kConversions) {
    for (const char letter : endings) {
      const Ending& ending = *std::ranges::find(kEndings, letter, &Ending::letter);
      const std::string target = from == to ? "a whole number" : is_packed(to) ? "i4" : std::string(name_of(to));
      const std::string rounding = endings.size() > 1 ? fmt::format(", rounding {}", ending.words) : "";
      rows.push_back(conversion(
          from, to,
          {.name = fmt::format("vconv_{}2{}{}", spelling_of(from), spelling_of(to),
                               std::string(letter == ' ' ? 0 : 1, letter)),
           .summary = fmt::format("converts {} to {}{}", is_packed(from) ? "i4" : name_of(from), target, rounding),
           .decode = decode_conversion,
           .attributes = {static_cast<int32_t>(std::ranges::find(modes, ending.mode) - modes.begin())},
           .op = arithmetic_of("tcvt")}));
    }
  }
  return rows;
}

}  // namespace ptosim::isa::machine::conversions
