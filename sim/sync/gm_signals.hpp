// Signal words in GM, which tnotify writes and twait and ttest read. They can join the cores of different devices.
#pragma once

#include "sim/sync/polling.hpp"

namespace ptosim::sim {

struct LaunchSync;

/// How twait and ttest compare a signal word with their value.
enum class SignalTest : uint8_t { Equal, NotEqual, Greater, GreaterOrEqual, Less, LessOrEqual };

/// One core's operations on signal words. Each word, also another rank's, lies in one of the launch's buffers.
class GmSignals {
 public:
  GmSignals(CoreContext& core, LaunchSync& shared, Polling& polling)
      : core_(core), shared_(shared), polling_(polling) {}

  void notify(const isa::Window& signal, int32_t value, bool adds, const OpInstance& origin);
  /// Returns whether every word of the signal passes the test. If so, and the kernel uses the answer (`is_heeded`), the
  /// rest of the program is ordered after what the notifiers published.
  bool test(const isa::Window& signal, SignalTest test, int32_t value, bool is_heeded, const OpInstance& origin);
  void wait(const isa::Window& signal, SignalTest test, int32_t value, const OpInstance& origin);
  /// Adds one to a counter, and waits until the counter reaches the next multiple of `cores`.
  void meet(isa::Pointer counter, int64_t cores, const OpInstance& origin);

 private:
  /// Counts the instruction, and returns an access for each word of the signal, or none after a finding.
  ByteAccesses words_of(const isa::Window& signal, isa::Role role, const OpInstance& origin);
  bool passes(const ByteAccesses& words, SignalTest test, int32_t value);
  /// Sets a word or adds to it, and returns what it held before.
  int64_t write(const ByteAccess& word, int32_t value, bool adds, const OpInstance& origin);
  int64_t read(const ByteAccess& word);
  /// Returns whether the words lie in one of Launch::outside_signals, and if so notes the wait as assumed.
  bool comes_from_outside(const ByteAccesses& words, const OpInstance& origin);
  /// Orders the scalar unit after the writes without which the test could not have passed.
  void follow_notifiers(const ByteAccesses& words, SignalTest test, int32_t value, const OpInstance& origin);

  CoreContext& core_;
  LaunchSync& shared_;
  Polling& polling_;
};

}  // namespace ptosim::sim
