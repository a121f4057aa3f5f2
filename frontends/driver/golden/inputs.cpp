#include "frontends/driver/golden/inputs.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "frontends/driver/golden/survey.hpp"

namespace ptosim::driver {
namespace {

using isa::DType;
using Kind = Distribution::Kind;
using Needs = isa::Domain::Kind;

constexpr int kMaxRuns = 48;
/// The value of an assumed float scalar. Unlike 1, it reveals a factor that a kernel leaves out.
constexpr double kFloatScalar = 0.75;
constexpr const char* kToVary = "so that an output varies";

std::string reason_for(const Use& use, const sim::Location& entry) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"to keep {} at {} finite", "to be positive in {} at {}", "as a divisor in {} at {}", "to be modest in {} at {}",
       "as shift counts in {} at {}", "as indices in {} at {}", "as distinct indices in {} at {}",
       "as offsets in {} at {}", "as sorted lists in {} at {}", "as scales in {} at {}", "as scales in {} at {}"});
  return fmt::format(fmt::runtime(kWords[isa::index_of(use.kind)]), use.site->op, use.site->location.seen_from(entry));
}

Distribution uniform(double least, double most, int64_t step = 1) { return {Kind::Uniform, least, most, step}; }

Distribution positive(DType dtype, const std::optional<Distribution>& now) {
  const double most = now && now->kind == Kind::Uniform ? now->second : is_float(dtype) ? 1 : 15;
  return uniform(is_float(dtype) ? most / 4 : 1, most);
}

/// Returns the distributions that suit an argument whose elements reach an op unchanged, with the best first.
std::vector<Distribution> suited_to(const Use& use, DType dtype) {
  // The bits of 2^-7 and of 2^-3 as f32, and the biased exponents of 2^-3 and 2^3.
  constexpr std::array<double, 2> kScaleWords{0x3C000000, 0x3E000000};
  constexpr std::array<double, 2> kScaleBytes{124, 130};
  if (use.kind == Needs::Positive || use.kind == Needs::Divisor) return {positive(dtype, std::nullopt)};
  if (use.kind == Needs::MxScale && isa::DTypes{DType::F8E4M3FN, DType::F8E4M3, DType::F8E5M2}.contains(dtype)) {
    // Micro-ops give scales the type of their factor, whose greatest values have the bits of scales a little below 1.
    const isa::Scalar greatest = isa::Scalar::saturated(dtype, std::numeric_limits<double>::max());
    return {uniform(isa::Scalar{dtype, greatest.bits - 2}.real(), greatest.real())};
  }
  if (is_float(dtype) != (use.kind == Needs::Descending)) return {};
  if (use.kind == Needs::MxScale) return {uniform(kScaleBytes[0], kScaleBytes[1])};
  if (use.kind == Needs::FixpipeScale) return {uniform(kScaleWords[0], kScaleWords[1])};
  std::vector<Distribution> choices;
  for (const int64_t extent : use.extents) {
    const int64_t size = std::min(extent, Distribution::kMaxPeriod);
    const int64_t step = use.kind == Needs::BlockOffset ? isa::kBlockBytes : 1;
    if (size < 2 * step) continue;
    if (use.kind == Needs::Descending || use.kind == Needs::ScatterIndex) {
      choices.push_back({.kind = is_float(dtype) ? Kind::Descending : Kind::Permutation, .period = size});
    } else {
      choices.push_back(uniform(0, static_cast<double>(size - step), step));
    }
  }
  return choices;
}

/// Tries other distributions for the assumed buffers, and keeps each change that improves the survey of the launch.
class Search {
 public:
  Search(const Kernel& kernel, const sim::Launch& launch, Arguments& arguments)
      : may_store_(kernel.traits().stores), launch_(launch), arguments_(arguments), best_(survey(launch, arguments)) {}

  void run() {
    if (!best_.completed) return;
    learn_types();
    suit_direct_uses();
    vary_conditions();
    widen_integers();
    mend_bad_values();
    vary_peaks();
  }

 private:
  using Changes = std::vector<std::pair<std::size_t, Distribution>>;

  const sim::Location& entry() const { return launch_.programs.front().site->location; }
  DType dtype_of(std::size_t position) { return arguments_.buffer_of(arguments_.list[position]).dtype(); }

  bool has_range(std::size_t position) const {
    return arguments_.list[position].distribution || arguments_.list[position].range != IntegerRange{};
  }

  /// Returns the positions of the buffers in `mask` whose contents ptosim may choose.
  std::vector<std::size_t> free_among(sim::ArgumentMask mask) const {
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < arguments_.list.size(); ++i) {
      const Argument& argument = arguments_.list[i];
      if ((mask & sim::argument_bit(i)) != 0 && argument.is_buffer() && argument.is_free()) positions.push_back(i);
    }
    return positions;
  }

  /// Tries the changes, and keeps them if the launch has no more faults than before and `is_better` agrees.
  bool attempt(Changes changes, const std::string& reason, const std::function<bool(const Survey&)>& is_better) {
    std::erase_if(changes, [&](const auto& change) { return !change.second.suits(dtype_of(change.first)); });
    if (changes.empty() || ++runs_ > kMaxRuns) return false;
    const std::vector<Argument> kept = arguments_.list;
    for (const auto& [position, distribution] : changes) {
      Argument& argument = arguments_.list[position];
      argument.distribution = distribution;
      if (argument.reason.find(reason) == std::string::npos)
        argument.reason += (argument.reason.empty() ? "" : ", ") + reason;
      arguments_.refill(position);
    }
    Survey trial = survey(launch_, arguments_);
    if (trial.completed && trial.faults <= best_.faults && is_better(trial)) {
      best_ = std::move(trial);
      return true;
    }
    std::ranges::copy(kept, arguments_.list.begin());
    for (const auto& change : changes) arguments_.refill(change.first);
    return false;
  }

  /// Gives each untyped buffer the type that the kernel uses it in. C++ often takes pointers to bytes, and casts them.
  void learn_types() {
    bool changed = false;
    for (const auto& [index, dtype] : best_.types) {
      const std::size_t position = arguments_.position_of(index);
      Argument& argument = arguments_.list[position];
      if (!argument.parameter.is_untyped || argument.has_given_type || dtype == DType::U8) continue;
      if (argument.distribution || arguments_.buffers[index].known_count().value_or(0) % size_of(dtype) != 0) continue;
      argument.has_given_type = changed = true;
      for (int rank = 0; rank < arguments_.ranks; ++rank) {
        sim::Buffer& buffer = arguments_.buffer_of(argument, rank);
        buffer = buffer.pristine();
        buffer.retype(dtype);
      }
      if (argument.is_free()) arguments_.refill(position);
    }
    if (changed) best_ = survey(launch_, arguments_);
  }

  void suit_direct_uses() {
    for (const Use& use : std::vector(best_.uses)) {
      for (const std::size_t position : free_among(use.is_direct ? use.arguments : 0)) {
        for (const Distribution& choice : suited_to(use, dtype_of(position))) {
          // An index into the unwritten part of a table gives garbage.
          const auto adds_no_garbage = [&](const Survey& trial) { return trial.not_finite() <= best_.not_finite(); };
          if (arguments_.list[position].distribution ||
              attempt({{position, choice}}, reason_for(use, entry()), adds_no_garbage))
            break;
        }
      }
    }
  }

  bool gains_output(const Survey& trial) const {
    return trial.useful_outputs() > best_.useful_outputs() && trial.not_finite() <= best_.not_finite();
  }

  /// Tries other ranges for the integers that the scalar unit reads. An output may vary, or be written at all, only if
  /// some integers are large, end a block, or are equal.
  void vary_conditions() {
    constexpr auto kRanges = std::to_array<std::pair<double, double>>(
        {{0, 63}, {0, 1023}, {0, 1}, {0, 3}, {0, 31}, {124, 131}, {1020, 1027}, {0, 16383}});
    const auto is_weak = [&] {
      return !free_among(may_store_ & ~best_.written).empty() || best_.useful_outputs() < std::ssize(best_.outputs);
    };
    std::vector<std::size_t> tables = free_among(best_.read_by_scalar_unit);
    std::erase_if(tables, [&](std::size_t i) { return is_float(dtype_of(i)) || arguments_.list[i].distribution; });
    const auto gains = [&](const Survey& trial) { return gains_output(trial); };
    const int runs_before = runs_;
    for (const auto& [least, most] : kRanges) {
      Changes together;
      for (const std::size_t position : tables) {
        together.emplace_back(position, uniform(least, most));
        if (is_weak()) attempt({together.back()}, kToVary, gains);
      }
      if (is_weak() && together.size() > 1) attempt(together, kToVary, gains);
    }
    // These runs do not count, so that the later steps get all of kMaxRuns.
    runs_ = runs_before;
  }

  /// Tries a normal distribution for the inputs of constant outputs, since the greatest of many uniform numbers is
  /// always the same once it is rounded.
  void vary_peaks() {
    for (const std::size_t position : free_among(best_.gives_constants)) {
      if (!is_float(dtype_of(position)) || has_range(position)) continue;
      attempt({{position, {Kind::Normal, 0, 0.5}}}, kToVary, [&](const Survey& trial) { return gains_output(trial); });
    }
  }

  /// Widens the range of integers that are only data, which should have both signs and more than four bits.
  void widen_integers() {
    constexpr double kWide = 1000;
    sim::ArgumentMask decides = best_.read_by_scalar_unit;
    sim::ArgumentMask read = 0;
    for (const Use& use : best_.uses) decides |= use.kind >= Needs::ShiftCount ? use.arguments : 0;
    for (const auto& entry : best_.types) read |= sim::argument_bit(arguments_.position_of(entry.first));
    Changes bytes;
    Changes words;
    for (const std::size_t position : free_among(read & ~decides)) {
      const DType dtype = dtype_of(position);
      if (is_float(dtype) || is_packed(dtype) || has_range(position)) continue;
      const double most = std::min(kWide, isa::Scalar::highest(dtype).real());
      (size_of(dtype) == 1 ? bytes : words).emplace_back(position, uniform(info_of(dtype).is_signed ? -most : 0, most));
    }
    // Bytes are quantised data, and the next step scales the floats to suit them. A wider integer may be a position.
    attempt(bytes, "", [](const Survey& /*trial*/) { return true; });
    attempt(words, "", [&](const Survey& trial) {
      return trial.not_finite() <= best_.not_finite() && trial.changes() >= best_.changes() - best_.changes() / 8;
    });
  }

  /// Returns the changes that make these buffers positive: each buffer by itself, and then all together.
  std::vector<Changes> made_positive(const std::vector<std::size_t>& positions) {
    std::vector<Changes> remedies;
    Changes together;
    for (const std::size_t position : positions) {
      const Distribution now = arguments_.list[position].distribution.value_or(uniform(-1, 1));
      if (now.first <= 0) remedies.push_back({together.emplace_back(position, positive(dtype_of(position), now))});
    }
    if (together.size() > 1) remedies.push_back(together);
    return remedies;
  }

  Changes shrunk(const std::vector<std::size_t>& positions, int bits) {
    Changes changes;
    for (const std::size_t position : positions) {
      const Distribution now = arguments_.list[position].distribution.value_or(uniform(-1, 1));
      const DType dtype = dtype_of(position);
      // This is the least magnitude to shrink to. Far below it, the small types would hold little but subnormals.
      const double least = size_of(dtype) == 1 ? 0x1p-3 : dtype == DType::F16 ? 0x1p-8 : 0x1p-20;
      const double factor = std::max(std::ldexp(1, -bits), least / now.second);
      if (factor < 1) changes.emplace_back(position, uniform(now.first * factor, now.second * factor));
    }
    return changes;
  }

  std::vector<Changes> remedies_for(const Use& use) {
    std::vector<std::size_t> positions = free_among(use.arguments);
    std::erase_if(positions, [&](std::size_t i) {
      const std::optional<Distribution>& now = arguments_.list[i].distribution;
      if (!is_float(dtype_of(i)) || is_packed(dtype_of(i)) || dtype_of(i) == DType::F8E8M0) return true;
      return now && now->kind != Kind::Uniform;
    });
    // An infinity does not tell by how much it overflowed, so several factors are tried.
    if (use.kind == Needs::Any) return {shrunk(positions, 2), shrunk(positions, 6), shrunk(positions, 14)};
    if (use.kind != Needs::Exponent) return made_positive(positions);
    // The buffers may be factors of a product, so each is shrunk by its share of the bits.
    const int bits = std::bit_width(static_cast<uint64_t>(std::clamp(use.peak / Survey::kModest, 1.0, 1e12)));
    return {shrunk(positions, static_cast<int>(isa::ceil_div(bits, std::max<int64_t>(1, std::ssize(positions)))))};
  }

  /// Changes the inputs of ops that get bad values. It takes the first such op first, as later ones may only inherit
  /// them.
  void mend_bad_values() {
    std::set<std::pair<Needs, sim::ArgumentMask>> beyond_help;
    const auto is_open = [&](const Use& use) {
      return use.bad > 0 && !beyond_help.contains({use.kind, use.arguments});
    };
    for (auto open = std::ranges::find_if(best_.uses, is_open); open != best_.uses.end();
         open = std::ranges::find_if(best_.uses, is_open)) {
      const Use use = *open;
      const auto helps = [&](const Survey& trial) {
        const auto same = [&](const Use& other) { return other.kind == use.kind && other.arguments == use.arguments; };
        const auto after = std::ranges::find_if(trial.uses, same);
        const bool nears = use.kind == Needs::Exponent && after != trial.uses.end() && after->peak < 0.75 * use.peak;
        return trial.useful_outputs() >= best_.useful_outputs() &&
               (nears || trial.bad_values(use) < use.bad - use.bad / 4);
      };
      const auto works = [&](const Changes& changes) { return attempt(changes, reason_for(use, entry()), helps); };
      if (std::ranges::none_of(remedies_for(use), works)) beyond_help.emplace(use.kind, use.arguments);
    }
  }

  sim::ArgumentMask may_store_;
  const sim::Launch& launch_;
  Arguments& arguments_;
  Survey best_;
  int runs_ = 0;
};

}  // namespace

void choose_inputs(const Kernel& kernel, const sim::Launch& launch, Arguments& arguments) {
  for (Argument& argument : arguments.list) {
    if (argument.is_free() && !argument.is_buffer() && is_float(argument.parameter.type.dtype))
      argument.value = kFloatScalar;
  }
  const auto is_free_buffer = [](const Argument& argument) {
    return argument.is_buffer() && (argument.is_free() || argument.parameter.is_untyped);
  };
  if (std::ranges::any_of(arguments.list, is_free_buffer)) Search(kernel, launch, arguments).run();
  for (sim::Buffer& buffer : arguments.buffers) buffer.rewind();
}

}  // namespace ptosim::driver
