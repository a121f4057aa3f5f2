#include "frontends/driver/compare/stores.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "frontends/driver/compare/elements.hpp"
#include "frontends/driver/compare/patterns.hpp"
#include "sim/analysis/trial.hpp"
#include "sim/api/probe.hpp"

namespace ptosim::driver {
namespace {

/// Collects what a set of wrong elements have in common, such as that all are zero.
class Symptoms {
 public:
  Symptoms(const sim::Buffer& initial, const WrongBuffer& wrong_buffer)
      : initial_(initial),
        actual_(std::as_bytes(std::span(wrong_buffer.actual))),
        dtype_(wrong_buffer.comparison->dtype),
        all_unchanged_(!wrong_buffer.replaced_its_input && dtype_ == initial.dtype() &&
                       initial.limit_bytes() >= std::ssize(actual_)) {}

  void add(int64_t index) {
    const int64_t size = size_of(dtype_);
    const auto value = isa::Scalar::load(dtype_, &actual_[index * size]);
    first_ = std::min(first_, index);
    last_ = std::max(last_, index);
    ++count_;
    all_zero_ = all_zero_ && value.bits == 0;
    all_nan_ = all_nan_ && std::isnan(value.real());
    if (!all_unchanged_) return;
    std::array<std::byte, sizeof(uint64_t)> before{};
    initial_.initial(index * size, std::span(before).first(size));
    all_unchanged_ = std::memcmp(before.data(), &actual_[index * size], size) == 0;
  }

  int64_t count() const { return count_; }
  std::string indices() const {
    return count_ == 1 ? fmt::format("index {}", first_) : fmt::format("from index {} to {}", first_, last_);
  }
  std::string values() const {
    if (all_unchanged_) return "; each still holds its input, as if the store had not run";
    return all_zero_ ? "; each is zero" : all_nan_ ? "; each is NaN" : "";
  }

 private:
  const sim::Buffer& initial_;
  std::span<const std::byte> actual_;
  isa::DType dtype_;
  bool all_unchanged_;
  int64_t count_ = 0;
  int64_t first_ = std::numeric_limits<int64_t>::max();
  int64_t last_ = 0;
  bool all_zero_ = true;
  bool all_nan_ = true;
};

/// Calls visit(row, column, first byte, bytes) for each element of a store. If indices picked the bytes, each run of
/// them counts as one row.
template <typename Visit>
void for_each_element(const isa::Region& region, const isa::StridedRanges& picked, Visit visit) {
  const int64_t size = size_of(region.dtype);
  for (int64_t row = 0; picked.empty() && row < region.rect.rows; ++row) {
    for (int64_t col = 0; col < region.rect.cols; ++col) visit(row, col, region.offset_bytes(row, col), size);
  }
  int64_t row = 0;
  for (const isa::StridedRange& range : picked) {
    for (int64_t run = 0; run < range.count; ++run, ++row) {
      for (int64_t col = 0; col < range.run / size; ++col)
        visit(row, col, range.begin + run * range.stride + col * size, size);
    }
  }
}

void mark(std::vector<bool>& lines, int64_t line, bool is_wrong) {
  if (line >= std::ssize(lines)) lines.resize(line + 1);
  if (is_wrong) lines[line] = true;
}

/// One execution of an op that wrote to a buffer in GM.
struct Store {
  sim::OpInstance origin;
  int block = 0;
  int core = 0;
  isa::Region region;
  isa::StridedRanges picked;  // The bytes that indices picked. If there are any, they replace the region.
};

/// A probe that logs the stores, in their order, to each buffer that has an entry in `stores`.
struct StoreLog final : sim::Probe {
  void start() override {
    for (auto& entry : stores) entry.second.clear();
  }

  void after(const sim::ProbedOp& effect) override {
    for (const isa::Access* result : effect.results()) {
      const sim::MemoryId memory = effect.memory(*result);
      if (memory.space != isa::Space::Gm || !stores.contains(memory.index)) continue;
      Store store{effect.event.origin, effect.event.block, effect.event.core->index, result->region};
      if (result->indexed) store.picked = effect.ranges(*result);
      if (!result->indexed || !store.picked.empty()) stores[memory.index].push_back(std::move(store));
    }
  }

  std::map<int, std::vector<Store>> stores;
};

void blame(const std::vector<Store>& stores, const sim::Buffer& initial, const WrongBuffer& wrong_buffer) {
  traces::Comparison& comparison = *wrong_buffer.comparison;
  const std::vector<bool>& wrong = wrong_buffer.wrong;
  const int64_t element = size_of(comparison.dtype);
  std::vector<bool> is_taken(wrong.size());
  std::map<sim::Location, std::tuple<std::string, std::vector<StoredTile>, Symptoms>> ops;
  // The last store to an element is the one to blame for it.
  for (auto store = stores.rbegin(); store != stores.rend(); ++store) {
    auto& op = ops.try_emplace(store->origin.location(), store->origin.site->op, std::vector<StoredTile>(),
                               Symptoms(initial, wrong_buffer))
                   .first->second;
    StoredTile tile{store->block, store->core, store->origin.in_iteration()};
    for_each_element(store->region, store->picked, [&](int64_t row, int64_t col, int64_t begin, int64_t bytes) {
      for (int64_t i = begin / element; i * element < begin + bytes && i < std::ssize(wrong); ++i) {
        const bool is_wrong = wrong[i] && !is_taken[i];
        tile.kept += is_taken[i] ? 0 : 1;
        tile.wrong += is_wrong ? 1 : 0;
        is_taken[i] = true;
        mark(tile.wrong_rows, row, is_wrong);
        mark(tile.wrong_cols, col, is_wrong);
        if (is_wrong) std::get<Symptoms>(op).add(i);
      }
    });
    std::get<std::vector<StoredTile>>(op).push_back(std::move(tile));
  }
  for (auto& [location, op] : ops) {
    auto& [name, tiles, symptoms] = op;
    std::ranges::reverse(tiles);
    if (symptoms.count() > 0)
      comparison.culprits.push_back({location, name, symptoms.count(), pattern_of(tiles) + symptoms.values()});
  }
  Symptoms strays(initial, wrong_buffer);
  for (int64_t i = 0; i < std::ssize(wrong); ++i) {
    if (wrong[i] && !is_taken[i]) strays.add(i);
  }
  if (strays.count() > 0)
    comparison.culprits.push_back({.elements = strays.count(), .pattern = strays.indices() + ", outside every store"});

  const std::optional<int64_t> pitch =
      stores.empty() ? std::nullopt : row_pitch_of(stores.front().region, comparison.dtype);
  if (pitch && comparison.worst && comparison.worst->coordinates.empty())
    comparison.worst->coordinates = coordinates_of(comparison.worst->index, {1, *pitch});
}

}  // namespace

void blame_stores(sim::Launch launch, const Arguments& arguments, const std::vector<WrongBuffer>& wrong_buffers) {
  StoreLog log;
  std::vector<std::pair<int, const WrongBuffer*>> buffers;
  for (const WrongBuffer& wrong_buffer : wrong_buffers) {
    for (int i = 0; i < std::ssize(arguments.buffers); ++i) {
      if (arguments.name_of(i) != wrong_buffer.comparison->name) continue;
      buffers.emplace_back(i, &wrong_buffer);
      log.stores.try_emplace(i);
    }
  }
  if (buffers.empty()) return;
  launch.computes = true;
  launch.records = false;
  launch.probes = {&log};
  std::vector<sim::Buffer> own = pristine(arguments.buffers);
  const sim::Outcome outcome = run_trial(launch, {.checks = false}, own).outcome;
  if (!outcome.completed) throw sim::Error(outcome.findings.front());
  for (const auto& [buffer, wrong_buffer] : buffers) blame(log.stores.at(buffer), own[buffer], *wrong_buffer);
}

std::optional<int64_t> row_pitch_of(const isa::Region& region, isa::DType dtype) {
  const int64_t pitch = region.row_axis.digit(0).stride_bytes;
  const bool has_dense_rows = region.col_axis.digit_count() == 1 &&
                              (region.rect.cols == 1 || region.col_axis.digit(0).stride_bytes == size_of(region.dtype));
  const bool is_matrix = has_dense_rows && pitch >= region.rect.cols * size_of(region.dtype) && pitch > size_of(dtype);
  return is_matrix && pitch % size_of(dtype) == 0 ? std::optional(pitch / size_of(dtype)) : std::nullopt;
}

}  // namespace ptosim::driver
