// Generates random steps for sketch().
#pragma once

#include <array>
#include <random>
#include <string>
#include <vector>

namespace ptosim::testing {

/// Returns steps without any synchronisation, in nested loops and branches, that end by storing every tile.
inline std::vector<std::string> random_steps(std::mt19937_64& random) {
  const auto tile = [&] { return std::string(std::array{" a", " h", " b", " c"}[random() % 4]); };
  const auto row = [&] { return std::string(std::array{" 0", " 4", " 16"}[random() % 3]); };
  std::vector<std::string> steps;
  std::string open;
  for (uint64_t count = 4 + random() % 14; count > 0; --count) {
    const uint64_t kind = random() % 12;
    if (kind < 2 && open.size() < 3) {
      const bool branches = kind == 0 && open.ends_with('f');
      steps.push_back(branches ? "if" : "for " + std::to_string(1 + random() % 3));
      open += branches ? 'i' : 'f';
    } else if (kind < 4 && !open.empty()) {
      steps.emplace_back("end");
      open.pop_back();
    } else {
      // h starts in the middle of a, and b in the middle of h, so an op cannot write those from the one before.
      std::string negation = "neg" + tile() + tile();
      if (negation == "neg a h" || negation == "neg h b") negation = "neg h h";
      steps.push_back(std::array<std::string, 6>{"load" + tile() + row(), "load" + tile() + " y" + row(),
                                                 "store" + tile() + row(), negation, "poke" + tile(),
                                                 "peek" + tile()}[random() % 6]);
    }
  }
  steps.insert(steps.end(), open.size(), "end");
  steps.insert(steps.end(), {"store a 32", "store b 40", "store c 48"});
  return steps;
}

}  // namespace ptosim::testing
