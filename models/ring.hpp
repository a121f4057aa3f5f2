// A growing ring buffer, for the queues of the pipes.
#pragma once

#include <algorithm>
#include <vector>

namespace ptosim::models {

/// A queue whose items are numbered from the first that it ever held. A popped item stays in place until it is
/// overwritten.
template <typename Item>
class Ring {
 public:
  std::size_t begin() const { return begin_; }
  std::size_t end() const { return end_; }
  Item& operator[](std::size_t number) { return items_[number & mask_]; }
  const Item& operator[](std::size_t number) const { return items_[number & mask_]; }

  /// Adds an item and returns it. It still has the value that its slot last held.
  Item& push() {
    if (end_ - begin_ > mask_) grow();
    return (*this)[end_++];
  }
  void pop() { ++begin_; }

 private:
  [[gnu::noinline]] void grow() {
    std::vector<Item> larger(2 * items_.size());
    for (std::size_t number = begin_; number < end_; ++number)
      larger[number % larger.size()] = std::move((*this)[number]);
    items_ = std::move(larger);
    mask_ = items_.size() - 1;
  }

  std::vector<Item> items_{1};
  std::size_t mask_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace ptosim::models
