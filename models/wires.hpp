// The model's state as SystemC signals, for a waveform. They exist only if a listener wants them.
#pragma once

#include "models/time.hpp"
#include "models/timeline.hpp"

namespace ptosim::models {

/// One signal, and the process that reports its changes.
class WireModel final : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(WireModel);
  WireModel(const sc_core::sc_module_name& name, Listener& listener, int number)
      : sc_module(name), listener_(listener), number_(number) {
    SC_METHOD(report);
    sensitive << signal_;
    dont_initialize();
    SC_METHOD(fall);
    sensitive << falls_;
    dont_initialize();
  }

  void set(uint32_t value) { signal_.write(value); }
  /// Sets it from now until then.
  void hold(uint32_t value, Cycles end) {
    set(value);
    falls_at_ = std::max(falls_at_, end);
    falls_.cancel();
    falls_.notify(until(falls_at_));
  }

 private:
  void report() { listener_.on_change(now(), number_, signal_.read()); }
  void fall() {
    if (now() >= falls_at_) set(0);
  }

  Listener& listener_;
  int number_;
  sc_core::sc_signal<uint32_t, sc_core::SC_UNCHECKED_WRITERS> signal_;
  sc_core::sc_event falls_;
  Cycles falls_at_ = 0;
};

class Wires {
 public:
  explicit Wires(Listener& listener) : listener_(listener) {}

  /// Null if the listener wants none.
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
