#include "sim/sync/unit_flags.hpp"

#include <algorithm>

#include "sim/engine/scalar_unit.hpp"

namespace ptosim::sim {
namespace {

constexpr int64_t kPieceBytes = 512;

}  // namespace

UnitFlags::Turns& UnitFlags::turns_of(int64_t piece, bool of_cube_unit) {
  const auto [entry, is_new] = pieces_.try_emplace(piece);
  if (is_new) entry->second[1].starts.emplace_back();
  return entry->second[of_cube_unit ? 1 : 0];
}

void UnitFlags::acquire(const Event& event) {
  static std::array<Channel, 2> channels{
      {{"its accumulator to be marked full", "give the last matmul on these bytes accPhase = final", isa::Pipe::M},
       {"its accumulator to be marked empty", "give the last store of these bytes stPhase = final", isa::Pipe::FIX}}};
  const bool on_cube_unit = event.pipe == isa::Pipe::M;
  const auto promise =
      std::make_shared<Promise>(Promise{isa::make_counted<Signal>(Signal{.channel = &channels[on_cube_unit ? 1 : 0]})});
  std::vector<SignalPtr> starts;
  for (const int64_t piece : accumulator_pieces(event, kPieceBytes)) {
    Turns& turns = turns_of(piece, on_cube_unit);
    if (turns.starts.empty()) {
      turns.starts.push_back(promise->signal);
      turns.awaited.push_back(promise);
      ++promise->pieces;
    }
    const SignalPtr& start = turns.starts.front();
    if (start && std::ranges::find(starts, start) == starts.end()) starts.push_back(start);
  }
  for (const SignalPtr& start : starts) scalar_unit_.wait(event.pipe, start, event.origin, true);
}

void UnitFlags::hand_over(const Event& event) {
  const bool on_cube_unit = event.pipe == isa::Pipe::M;
  std::vector<SignalPtr> signals{isa::make_counted<Signal>()};
  for (const int64_t piece : accumulator_pieces(event, kPieceBytes)) {
    turns_of(piece, on_cube_unit).starts.pop_front();
    Turns& other = turns_of(piece, !on_cube_unit);
    if (other.awaited.empty()) {
      other.starts.push_back(signals.front());
      continue;
    }
    if (--other.awaited.front()->pieces == 0) signals.push_back(other.awaited.front()->signal);
    other.awaited.pop_front();
  }
  for (const SignalPtr& signal : signals) scalar_unit_.signal(event.pipe, signal, event.origin, true);
}

}  // namespace ptosim::sim
