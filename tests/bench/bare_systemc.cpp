#include "tests/bench/bare_systemc.hpp"

#include "models/context.hpp"
#include "models/time.hpp"

namespace ptosim::bench {
namespace {

class Ticker final : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Ticker);
  Ticker(const sc_core::sc_module_name& name, int64_t count) : sc_module(name), left_(count) { SC_METHOD(tick); }

 private:
  void tick() {
    if (left_-- > 0) next_trigger(cycle_);
  }

  int64_t left_;
  sc_core::sc_time cycle_ = models::duration(1);
};

}  // namespace

void run_bare_events(int64_t count) {
  const models::FreshContext context;
  const Ticker ticker("ticker", count);
  sc_core::sc_start();
}

}  // namespace ptosim::bench
