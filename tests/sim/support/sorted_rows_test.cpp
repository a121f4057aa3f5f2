#include "sim/support/sorted_rows.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <random>

namespace ptosim::testing {
namespace {

struct Row {
  int64_t key;
  uint64_t value;
};
using Rows = sim::SortedRows<Row>;

Rows::Position seek(Rows& rows, int64_t key) {
  return rows.first_not([key](const Row& row) { return row.key < key; });
}

TEST(SortedRows, HoldWhatAMapHoldsHoweverOftenTheyArePacked) {
  std::mt19937_64 random(5);
  const std::array<std::function<int64_t(int64_t)>, 4> orders{
      [](int64_t i) { return i / 3; }, [](int64_t i) { return -i * (int64_t{1} << 31); },
      [](int64_t i) { return i % 50 * 1000 + i / 50; }, [&](int64_t) { return static_cast<int64_t>(random() % 3000); }};
  for (const auto& key_at : orders) {
    sim::RowBudget budget;
    Rows rows(budget);
    std::map<int64_t, uint64_t> want;
    for (int64_t i = 0; i < 8000; ++i) {
      const Row row{key_at(i), random() >> random() % 64};
      const Rows::Position at = seek(rows, row.key);
      if (random() % 20 == 0) rows.pack();
      const auto known = want.lower_bound(row.key);
      ASSERT_EQ(rows.at(at) == nullptr, known == want.end());
      if (known == want.end() || known->first != row.key) {
        ASSERT_EQ(rows.insert(at, row).value, want[row.key] = row.value);
      } else if (random() % 2 == 0) {
        known->second = rows.at(at)->value = row.value;
      } else {
        const Row* next = rows.at(rows.erase(at));
        const auto wanted_next = want.erase(known);
        ASSERT_EQ(next != nullptr ? next->key : INT64_MAX, wanted_next != want.end() ? wanted_next->first : INT64_MAX);
      }
    }
    rows.pack();
    EXPECT_EQ(budget.open_bytes, 0);
    std::vector<std::pair<const int64_t, uint64_t>> found;
    for (Rows::Position at; const Row* row = rows.at(at); at = rows.after(at)) found.emplace_back(row->key, row->value);
    EXPECT_TRUE(std::ranges::equal(found, want));
    EXPECT_EQ(budget.open_bytes, want.size() * sizeof(Row));
    rows.clear();
    EXPECT_EQ(budget.open_bytes, 0);
  }
}

}  // namespace
}  // namespace ptosim::testing
