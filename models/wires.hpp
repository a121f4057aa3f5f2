// The model's state as SystemC signals, for a waveform. They exist only if a listener wants them.
#pragma once

#include <map>

#include "models/time.hpp"
#include "models/timeline.hpp"

namespace ptosim::models {

/// One SystemC signal, with a process that drives it and one that reports its changes. Modules run ahead of SystemC's
/// clock, so they give the time at which each change is due.
class WireModel final : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(WireModel);
  WireModel(const sc_core::sc_module_name& name, Listener& listener, int number)
      : sc_module(name), listener_(listener), number_(number) {
    SC_METHOD(report);
    sensitive << signal_;
    dont_initialize();
    SC_METHOD(drive);
    sensitive << due_;
    dont_initialize();
  }

  void set(uint32_t value, Cycles time) { schedule(time, {Change::Set, value}); }
  void add(int step, Cycles time) { schedule(time, {Change::Add, static_cast<uint32_t>(step)}); }
  /// Holds the wire at `value` from `begin` to `end`. It falls to zero once every hold has ended.
  void hold(uint32_t value, Cycles begin, Cycles end) {
    schedule(begin, {Change::Hold, value});
    schedule(end, {Change::Release});
  }

 private:
  /// A change of the wire's value that is not yet due.
  struct Change {
    enum Kind : uint8_t { Set, Add, Hold, Release } kind;
    uint32_t value = 0;
  };

  [[gnu::cold, gnu::noinline]] void schedule(Cycles time, Change change) {
    changes_.emplace(time, change);
    due_.notify(until(time));
  }
  void drive() {
    for (; !changes_.empty() && changes_.begin()->first <= now(); changes_.erase(changes_.begin())) {
      const auto [kind, value] = changes_.begin()->second;
      if (kind == Change::Hold) ++holds_;
      if (kind != Change::Release || --holds_ == 0) value_ = kind == Change::Add ? value_ + value : value;
    }
    signal_.write(value_);
    if (!changes_.empty()) due_.notify(until(changes_.begin()->first));
  }
  void report() { listener_.on_change(now(), number_, signal_.read()); }

  Listener& listener_;
  int number_;
  sc_core::sc_signal<uint32_t> signal_;
  sc_core::sc_event due_;
  std::multimap<Cycles, Change> changes_;
  uint32_t value_ = 0;
  int holds_ = 0;
};

/// Creates the wires, numbers them and declares them to the listener.
class Wires {
 public:
  explicit Wires(Listener& listener) : listener_(listener) {}

  /// Returns a new wire, or null if the listener wants no wires.
  std::unique_ptr<WireModel> add(const Wire& wire) {
    if (!listener_.wants_wires()) return nullptr;
    listener_.on_wire(wire);
    return std::make_unique<WireModel>(wire.path.back().c_str(), listener_, count_++);
  }

 private:
  Listener& listener_;
  int count_ = 0;
};

}  // namespace ptosim::models
