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
      rows_.resize(cells / pitch);
    } else {
      flat_ = std::make_unique_for_overwrite<T[]>(cells);
    }
  }

  /// Null unless it is flat.
  [[nodiscard]] T* data() const { return flat_.get(); }

  [[nodiscard]] T operator[](std::int64_t index) const { return flat_ ? flat_[index] : find(index); }

  /// Points to a cell within its row, which `room` may have to hold.
  const T* read(std::int64_t index, std::vector<T>& room) const {
    if (flat_) return &flat_[index];
    room.resize(pitch_);
    expand(rows_[index / pitch_], room.data());
    return &room[index % pitch_];
  }

  /// Calls `change` with a pointer to a cell within its row. Meanwhile other threads may use other rows.
  template <class Change>
  void edit(std::int64_t index, const Change& change) {
    if (flat_) return change(&flat_[index]);
    std::vector<T> room;
    read(index, room);
    change(&room[index % pitch_]);
    rows_[index / pitch_] = packed(std::move(room));
  }

 private:
  struct Run {
    int end;
    T value;
  };
  /// Its values, if runs would take more.
  using Row = std::variant<std::vector<Run>, std::vector<T>>;

  [[nodiscard]] T find(std::int64_t index) const {
    const Row& row = rows_[index / pitch_];
    const auto x = static_cast<int>(index % pitch_);
    const auto* runs = std::get_if<0>(&row);
    return runs != nullptr ? std::ranges::upper_bound(*runs, x, {}, &Run::end)->value : std::get<1>(row)[x];
  }

  static void expand(const Row& row, T* values) {
    if (const auto* plain = std::get_if<1>(&row)) return void(std::ranges::copy(*plain, values));
    for (int begin = 0; const Run& run : std::get<0>(row)) {
      std::fill(values + begin, values + run.end, run.value);
      begin = run.end;
    }
  }

  static Row packed(std::vector<T> values) {
    const auto size = static_cast<int>(values.size());
    std::size_t count = 1;
    for (int x = 1; x < size; ++x) count += values[x] != values[x - 1] ? 1 : 0;
    if (count * sizeof(Run) >= values.size() * sizeof(T)) return values;
    std::vector<Run> runs;
    runs.reserve(count);
    for (int x = 1; x <= size; ++x) {
      if (x == size || values[x] != values[x - 1]) runs.push_back({x, values[x - 1]});
    }
    return runs;
  }

  int pitch_;
  std::unique_ptr<T[]> flat_;
  std::vector<Row> rows_;
};

}  // namespace gridkiln
