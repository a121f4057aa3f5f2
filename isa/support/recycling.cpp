#include "isa/support/recycling.hpp"

namespace ptosim::isa {

void* BlockPool::take_new(std::size_t bytes) {
  // Frees the thread's lists when the thread ends. If the lists had a destructor of their own, every use of them would
  // have to check that it is registered.
  struct Sweeper {
    ~Sweeper() {
      for (List& list : lists_) {
        while (list.first != nullptr) ::operator delete(std::exchange(list.first, list.first->next));
        list.bytes = kKeptBytes;
      }
    }
  };
  static thread_local const Sweeper sweeper;
  return ::operator new(bytes);
}

}  // namespace ptosim::isa
