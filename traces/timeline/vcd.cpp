// A writer of VCD files. SystemC's own is not used: it takes only a file name, does not report a failed write, and
// would call a cycle a picosecond.
#include "traces/timeline/vcd.hpp"

#include <fmt/ostream.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace ptosim::traces {
namespace {

/// Writes the wires of the timing model, and their changes, in the VCD format.
class VcdWriter final : public models::Listener {
 public:
  VcdWriter(std::ostream& out, double clock_mhz) : out_(out), clock_mhz_(clock_mhz) {
    fmt::print(out_, "$version ptosim $end\n$comment the clock runs at {} MHz $end\n$timescale 1 ps $end\n", clock_mhz);
  }

  bool wants_wires() const override { return true; }

  void on_wire(const models::Wire& wire) override {
    const std::vector<std::string> scope(wire.path.begin(), wire.path.end() - 1);
    leave_until(std::ranges::mismatch(scope_, scope).in1 - scope_.begin());
    for (; scope_.size() < scope.size(); scope_.push_back(scope[scope_.size()]))
      fmt::print(out_, "$scope module {} $end\n", scope[scope_.size()]);
    wires_.push_back({code_of(wires_.size()), wire.bits});
    fmt::print(out_, "$var {} {} {} {} $end\n", wire.bits == 1 ? "wire" : "integer", wire.bits, wires_.back().code,
               wire.path.back());
  }

  void on_change(models::Cycles time, int wire, uint32_t value) override {
    if (time != time_) flush();
    time_ = time;
    pending_[wire] = value;
  }

  void finish(models::Cycles end) {
    flush();
    if (end > stamped_) stamp(end);
  }

 private:
  struct Wire {
    std::string code;
    int bits = 1;
    uint32_t value = 0;
  };

  /// Returns a wire's VCD identifier, which is its number with the printable characters as digits.
  static std::string code_of(std::size_t number) {
    constexpr std::size_t kDigits = '~' - '!' + 1;
    std::string code(1, static_cast<char>('!' + number % kDigits));
    return number < kDigits ? code : code + code_of(number / kDigits);
  }

  void leave_until(std::size_t depth) {
    for (; scope_.size() > depth; scope_.pop_back()) out_ << "$upscope $end\n";
  }

  void stamp(models::Cycles time) {
    stamped_ = time;
    fmt::print(out_, "#{:.0f}\n", std::round(static_cast<double>(time) * 1e6 / clock_mhz_));
  }

  void write(const Wire& wire) {
    if (wire.bits == 1) return fmt::print(out_, "{}{}\n", wire.value, wire.code);
    fmt::print(out_, "b{:b} {}\n", wire.value, wire.code);
  }

  /// Writes the pending changes, after the initial values if this is the first call. A signal may change in several
  /// delta cycles, and only its last value counts.
  void flush() {
    if (stamped_ < 0) {
      leave_until(0);
      out_ << "$enddefinitions $end\n";
      stamp(0);
      out_ << "$dumpvars\n";
      for (const Wire& wire : wires_) write(wire);
      out_ << "$end\n";
    }
    for (const auto& [number, value] : pending_) {
      if (wires_[number].value == value) continue;
      if (stamped_ != time_) stamp(time_);
      wires_[number].value = value;
      write(wires_[number]);
    }
    pending_.clear();
  }

  std::ostream& out_;
  double clock_mhz_;
  std::vector<std::string> scope_;
  std::vector<Wire> wires_;
  std::map<int, uint32_t> pending_;
  models::Cycles time_ = 0;
  models::Cycles stamped_ = -1;
};

}  // namespace

void write_vcd(std::ostream& out, const Report& report) {
  VcdWriter writer(out, report.replay->chip.clock_mhz);
  writer.finish(simulate(*report.replay, models::Detail::None, &writer).cycles);
}

}  // namespace ptosim::traces
