#include "frontends/driver/launch/random.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <memory>
#include <numeric>

#include "frontends/driver/io/files.hpp"
#include "frontends/support/literal.hpp"
#include "isa/ops/floats.hpp"
#include "isa/simd/elementary.hpp"
#include "isa/support/split_mix.hpp"

namespace ptosim::driver {
namespace {

using isa::DType;
using isa::Scalar;
using isa::split_mix;

constexpr uint64_t kStep = isa::kSplitMixStep;

uint64_t stream_of(uint64_t seed, std::size_t argument) { return split_mix(split_mix(seed + kStep) + argument); }

/// Fills the bytes with elements. Each is the low bits of what `bits_of` makes of its random number.
template <typename Element, typename Function>
void generate(uint64_t state, std::span<std::byte> bytes, Function bits_of) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Element), state += kStep) {
    const auto element = static_cast<Element>(bits_of(split_mix(state)));
    std::memcpy(&bytes[at], &element, sizeof(element));
  }
}

void generate(DType dtype, IntegerRange range, uint64_t state, std::span<std::byte> bytes) {
  constexpr uint64_t kExponentOfOne = 127;
  const auto of_any_size = [&](auto bits_of) {
    switch (size_of(dtype)) {
      case 1: return generate<uint8_t>(state, bytes, bits_of);
      case 2: return generate<uint16_t>(state, bytes, bits_of);
      case 4: return generate<uint32_t>(state, bytes, bits_of);
      default: return generate<uint64_t>(state, bytes, bits_of);
    }
  };
  if (is_packed(dtype)) return generate<uint8_t>(state, bytes, [](uint64_t random) { return random >> 56; });
  if (!is_float(dtype))
    return of_any_size([range](uint64_t random) { return range.least + (random >> 1 >> (63 - range.bits)); });
  if (dtype == DType::F8E8M0)
    return generate<uint8_t>(state, bytes, [](uint64_t random) { return kExponentOfOne - (random >> 62); });
  const int64_t count = std::ssize(bytes) / size_of(dtype);
  if (dtype == DType::F32) return isa::simd::loops().draw(bytes.data(), count, state);
  const isa::FloatRows floats(1, count);
  isa::simd::loops().draw(floats.target().data, count, state);
  const isa::View elements = isa::View::dense(bytes.data(), dtype, 1, count);
  if (isa::has_simd_loops(dtype))
    return narrow_into(elements, floats.source(),
                       dtype == DType::BF16 ? isa::Rounding::Trunc : isa::Rounding::NearestEven);
  const isa::View drawn = view_of(floats.target(), DType::F32);
  for (int64_t i = 0; i < count; ++i) elements.set(0, i, Scalar::from_real(dtype, drawn.get(0, i).real()));
}

/// Marsaglia's polar method, with a logarithm that is the same on every host.
double standard_normal(uint64_t random) {
  for (;; random = split_mix(random + 2 * kStep)) {
    const double x = 2 * fraction_of(random) - 1;
    const double y = 2 * fraction_of(split_mix(random + kStep)) - 1;
    const double square = x * x + y * y;
    if (square > 0 && square < 1) return x * std::sqrt(-2 * isa::logarithm(square) / square);
  }
}

/// Draws the elements of a Distribution by their index, in any order.
class Sampler {
 public:
  Sampler(DType dtype, const Distribution& distribution, uint64_t stream)
      : dtype_(dtype), distribution_(distribution), stream_(stream) {}

  Scalar element(int64_t index) {
    const double value = draw(index);
    if (distribution_.kind != Distribution::Kind::Uniform) return Scalar::saturated(dtype_, value);
    const Scalar rounded = Scalar::from_real(dtype_, value);
    // The value must stay within the bounds after rounding, even if the type cannot represent them.
    if (rounded.real() > distribution_.second) return Scalar::from_real(dtype_, value, isa::Rounding::Floor);
    if (rounded.real() < distribution_.first) return Scalar::from_real(dtype_, value, isa::Rounding::Ceil);
    return rounded;
  }

 private:
  uint64_t random_at(int64_t index) const { return split_mix(stream_ + index * kStep); }

  double draw(int64_t index) {
    const auto& [kind, first, second, period] = distribution_;
    const double fraction = fraction_of(random_at(index));
    const auto length = static_cast<double>(period);
    switch (kind) {
      case Distribution::Kind::Normal: return first + second * standard_normal(random_at(index));
      case Distribution::Kind::Permutation: return shuffled(index / period)[index % period];
      case Distribution::Kind::Descending: return 1 - 2 * (static_cast<double>(index % period) + fraction) / length;
      case Distribution::Kind::Ascending: return static_cast<double>(index) * length;
      case Distribution::Kind::Uniform: break;
    }
    if (is_float(dtype_)) return first * (1 - fraction) + second * fraction;
    return first + length * std::floor(fraction * (std::floor((second - first) / length) + 1));
  }

  const std::vector<int32_t>& shuffled(int64_t run) {
    if (run == run_) return order_;
    run_ = run;
    order_.resize(distribution_.period);
    std::iota(order_.begin(), order_.end(), 0);
    for (int64_t i = 1; i < distribution_.period; ++i)
      std::swap(order_[i], order_[random_at(run * distribution_.period + i) % (i + 1)]);
    return order_;
  }

  DType dtype_;
  Distribution distribution_;
  uint64_t stream_;
  int64_t run_ = -1;
  std::vector<int32_t> order_;
};

std::optional<Distribution> from_pair(Distribution::Kind kind, std::string_view text, std::string_view separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return std::nullopt;
  const std::optional<double> first = parse_real(text.substr(0, at));
  const std::optional<double> second = parse_real(text.substr(at + separator.size()));
  if (!first || !second || !std::isfinite(*first) || !std::isfinite(*second)) return std::nullopt;
  if (*second < (kind == Distribution::Kind::Uniform ? *first : 0)) return std::nullopt;
  return Distribution{kind, *first, *second};
}

std::optional<Distribution> from_period(Distribution::Kind kind, std::string_view text) {
  const int64_t period = parse_integer(text, 32).value_or(0);
  if (period < 1 || period > Distribution::kMaxPeriod) return std::nullopt;
  return Distribution{.kind = kind, .period = period};
}

}  // namespace

std::string random_range(DType dtype, IntegerRange range) {
  if (is_packed(dtype)) return "its whole range";
  if (is_float(dtype)) return dtype == DType::F8E8M0 ? "[0.125, 1]" : "[-1, 1]";
  return fmt::format("[{}, {}]", range.least, range.least + (int64_t{1} << range.bits) - 1);
}

sim::Buffer::Source random_source(DType dtype, IntegerRange range, uint64_t seed, std::size_t argument) {
  return [dtype, range, stream = stream_of(seed, argument)](int64_t offset, std::span<std::byte> bytes) {
    generate(dtype, range, stream + offset / size_of(dtype) * kStep, bytes);
  };
}

std::optional<Distribution> Distribution::parse(std::string_view text, DType dtype, const sim::Location& at) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos && text.find("..") == std::string_view::npos) return std::nullopt;
  const std::string_view name = text.substr(0, colon);
  const std::string_view rest = text.substr(colon + 1);
  std::optional<Distribution> result;
  if (colon == std::string_view::npos) result = from_pair(Distribution::Kind::Uniform, text, "..");
  if (name == "normal") result = from_pair(Distribution::Kind::Normal, rest, ",");
  if (name == "permutation") result = from_period(Distribution::Kind::Permutation, rest);
  if (name == "descending") result = from_period(Distribution::Kind::Descending, rest);
  if (name == "ascending") result = from_period(Distribution::Kind::Ascending, rest);
  if (!result) {
    throw bad_input(at,
                    "{} is no distribution; expected LOW..HIGH, normal:MEAN,DEVIATION, permutation:N, ascending:N or "
                    "descending:N, with N up to {}",
                    text, kMaxPeriod);
  }
  if (!result->suits(dtype)) throw bad_input(at, "{} does not have the values of {}", name_of(dtype), text);
  return result;
}

bool Distribution::suits(DType dtype) const {
  constexpr double kWholeInDouble = 0x1p53;
  const auto has = [&](double value) {
    if (is_float(dtype)) return std::abs(value) <= Scalar::saturated(dtype, INFINITY).real();
    return std::abs(value) <= kWholeInDouble && Scalar::from_real(dtype, value).real() == value;
  };
  switch (kind) {
    case Distribution::Kind::Normal: return has(is_float(dtype) ? first : std::round(first));
    case Distribution::Kind::Permutation: return has(static_cast<double>(period - 1));
    case Distribution::Kind::Descending: return is_float(dtype);
    case Distribution::Kind::Ascending: return has(static_cast<double>(period));
    case Distribution::Kind::Uniform: break;
  }
  return has(first) && has(second) && Scalar::from_real(dtype, first, isa::Rounding::Ceil).real() <= second;
}

std::string Distribution::in_words() const {
  switch (kind) {
    case Distribution::Kind::Normal: return fmt::format("with the mean {} and the deviation {}", first, second);
    case Distribution::Kind::Permutation: return fmt::format("in permutations of [0, {}]", period - 1);
    case Distribution::Kind::Descending: return fmt::format("in descending runs of {}", period);
    case Distribution::Kind::Ascending:
    case Distribution::Kind::Uniform: break;
  }
  return fmt::format("in [{}, {}]{}", first, second, period > 1 ? fmt::format(", in steps of {}", period) : "");
}

std::optional<std::string> Distribution::fixed_values() const {
  if (kind == Distribution::Kind::Ascending) return fmt::format("0, {}, {}, ...", period, 2 * period);
  if (kind == Distribution::Kind::Uniform && first == second) return fmt::format("{} in every element", first);
  return std::nullopt;
}

sim::Buffer::Source random_source(DType dtype, const Distribution& distribution, uint64_t seed, std::size_t argument) {
  const auto sampler = std::make_shared<Sampler>(dtype, distribution, stream_of(seed, argument));
  return [dtype, sampler](int64_t offset, std::span<std::byte> bytes) {
    const int64_t element = size_of(dtype);
    int64_t index = offset / element;
    for (std::size_t at = 0; at < bytes.size(); at += element, ++index) {
      Scalar value = sampler->element(is_packed(dtype) ? 2 * index : index);
      if (is_packed(dtype)) value.bits |= sampler->element(2 * index + 1).bits << 4;
      value.store(&bytes[at]);
    }
  };
}

}  // namespace ptosim::driver
