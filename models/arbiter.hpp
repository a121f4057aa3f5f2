// The arbiter that decides which transfer a memory serves next. Cores run ahead of SystemC's clock, and synchronise
// with each other only here and at signals.
#pragma once

#include <queue>
#include <tuple>

#include "models/time.hpp"

namespace ptosim::models {

/// Grants turns at a memory, first come, first served. Of simultaneous requests, the one with the lowest number goes
/// first, so that no result depends on the order in which SystemC runs its processes.
class Arbiter final : public sc_core::sc_module {
 public:
  /// A requester, which the arbiter calls when its turn comes.
  class Client {
   public:
    virtual ~Client() = default;
    virtual void take_turn(Cycles cycle) = 0;
  };

  SC_HAS_PROCESS(Arbiter);
  explicit Arbiter(const sc_core::sc_module_name& name) : sc_module(name) {
    SC_METHOD(grant);
    sensitive << due_;
    dont_initialize();
  }

  /// Asks for a turn in the cycle that contains `time`. `number` breaks ties.
  void request(double time, int number, Client& client) {
    requests_.push({time, number, &client});
    if (!is_granting_ && requests_.top().client == &client) sleep();
  }

 private:
  /// A pending request. Its order is reversed, so that the priority queue gives the earliest first.
  struct Request {
    double time;
    int number;
    Client* client;

    bool operator<(const Request& other) const { return std::tie(time, number) > std::tie(other.time, other.number); }
  };

  static constexpr int kTurnsAtOnce = 256;

  Cycles cycle_of_first() const { return static_cast<Cycles>(requests_.top().time); }
  void sleep() { due_.notify(until(cycle_of_first())); }

  /// Grants the turns that are due. It also runs ahead of the clock while no other process is due first, as no earlier
  /// request can then arrive.
  void grant() {
    is_granting_ = true;
    for (int turns = 0; !requests_.empty() && (turns < kTurnsAtOnce || cycle_of_first() <= now()); ++turns) {
      const Cycles cycle = cycle_of_first();
      if (cycle > now() && static_cast<uint64_t>(cycle - now()) >= sc_core::sc_time_to_pending_activity().value())
        break;
      Client& client = *requests_.top().client;
      requests_.pop();
      client.take_turn(cycle);
    }
    is_granting_ = false;
    if (!requests_.empty()) sleep();
  }

  std::priority_queue<Request> requests_;
  sc_core::sc_event due_;
  bool is_granting_ = false;
};

}  // namespace ptosim::models
