#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

namespace gridkiln {

enum class Storage : std::uint8_t {
  flat,  // one array, which is the quicker
  runs   // of equal values within each row, so that shapes take memory by their outlines
};

/// A value for each cell on the host, in rows of `pitch`. Each must be given one before it is used.
template <class T>
class CellMap {
 public:
  CellMap(std::int64_t cells, int pitch, Storage storage) : pitch_(pitch) {
    constexpr int kShortestWorthRuns = 32;
    if (storage == Storage::runs && pitch >= kShortestWorthRuns) {
      rows_.assign(cells / pitch, Runs{{pitch, T{}}});
    } else {
      flat_ = std::make_unique_for_overwrite<T[]>(cells);
    }
  }

  /// Null unless it is flat.
  [[nodiscard]] T* data() const { return flat_.get(); }

  [[nodiscard]] T operator[](std::int64_t index) const { return flat_ ? flat_[index] : find(index); }

  /// Some cells of one row, which `room` may have to hold.
  const T* read(std::int64_t first, int count, std::vector<T>& room) const {
    if (flat_) return &flat_[first];
    const Row& row = rows_[first / pitch_];
    const auto x = static_cast<int>(first % pitch_);
    if (const auto* plain = std::get_if<Values>(&row)) return &(*plain)[x];
    room = expanded(std::get<Runs>(row), x, x + count, std::move(room));
    return room.data();
  }

  /// Calls `change` with a pointer to some cells of one row. Meanwhile other threads may use other rows.
  template <class Change>
  void edit(std::int64_t first, int count, const Change& change) {
    if (flat_) return change(&flat_[first]);
    Row& row = rows_[first / pitch_];
    const auto x = static_cast<int>(first % pitch_);
    if (auto* plain = std::get_if<Values>(&row)) return change(&(*plain)[x]);
    Runs& runs = std::get<Runs>(row);
    Values values = expanded(runs, x, x + count);
    change(values.data());
    splice(runs, x, values);
    if (2 * count > pitch_) runs.shrink_to_fit();
    if (runs.size() * sizeof(Run) > pitch_ * sizeof(T)) row = expanded(runs, 0, pitch_);
  }

 private:
  struct Run {
    int end;
    T value;
  };
  using Runs = std::vector<Run>;
  using Values = std::vector<T>;  // where runs would take more
  using Row = std::variant<Runs, Values>;

  static auto run_at(const Runs& runs, int x) { return std::ranges::upper_bound(runs, x, {}, &Run::end); }

  [[nodiscard]] T find(std::int64_t index) const {
    const Row& row = rows_[index / pitch_];
    const auto x = static_cast<int>(index % pitch_);
    const auto* runs = std::get_if<Runs>(&row);
    return runs != nullptr ? run_at(*runs, x)->value : std::get<Values>(row)[x];
  }

  static Values expanded(const Runs& runs, int begin, int end, Values values = {}) {
    values.clear();
    values.reserve(end - begin);
    for (auto run = run_at(runs, begin); std::ssize(values) < end - begin; ++run)
      values.resize(std::min(run->end, end) - begin, run->value);
    return values;
  }

  static void splice(Runs& runs, int begin, const Values& values) {
    const auto first = run_at(runs, begin);
    const auto last = run_at(runs, begin + static_cast<int>(values.size()) - 1);
    Runs fresh;
    const auto extend = [&](int end, T value) {
      if (fresh.empty() || fresh.back().value != value) fresh.push_back({end, value});
      fresh.back().end = end;
    };
    if (begin > (first == runs.begin() ? 0 : first[-1].end)) extend(begin, first->value);
    for (int end = begin; const T value : values) extend(++end, value);
    if (last->end > fresh.back().end) extend(last->end, last->value);
    runs.insert(runs.erase(first, last + 1), fresh.begin(), fresh.end());
  }

  int pitch_;
  std::unique_ptr<T[]> flat_;
  std::vector<Row> rows_;
};

}  // namespace gridkiln
