#pragma once

#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "query/cursor.h"

namespace winnow {

struct Record {
  std::string_view key;
  std::string_view payload;
};

// Sorts records by the bytes of their keys, in bounded steps. It keeps sorted runs in memory while
// they fit its room and the budget, and otherwise merges them into spill files. One thread at a
// time may use it.
class RecordSorter {
 public:
  // `context` must outlive it. Only the first `limit` records are sure to be kept.
  RecordSorter(const QueryContext& context, std::size_t room_bytes,
               std::uint64_t limit = std::numeric_limits<std::uint64_t>::max());
  RecordSorter(const RecordSorter&) = delete;
  RecordSorter& operator=(const RecordSorter&) = delete;
  ~RecordSorter();

  // Whether every key that starts so is known to lie past the limit.
  [[nodiscard]] bool Rejects(std::string_view key) const {
    return !cutoff_.empty() && key > cutoff_;
  }
  void Add(std::string_view key, std::string_view payload);
  // No more will be added.
  void Close() { is_closed_ = true; }
  // Takes the records and the room of another. Both are closed, and not busy.
  void Adopt(RecordSorter& other);

  // While it is, call Work() rather than Add() or Next().
  [[nodiscard]] bool is_busy() const;
  Result<void> Work();

  // Once it is closed. Null at the end, and otherwise valid until the next call.
  Result<const Record*> Next();

 private:
  struct Entry {
    std::uint64_t head;  // Of the key, as a number of the same order.
    const char* record;
  };
  struct Run;
  class Merge;

  [[nodiscard]] bool is_buffer_due() const;
  Result<void> SealBuffer();
  Result<void> StartSpill(std::vector<Run>& runs, std::size_t count);
  Result<void> ContinueSpill();
  [[nodiscard]] std::size_t bytes() const;

  const QueryContext& context_;
  std::size_t room_bytes_;
  const std::size_t frame_bytes_;
  const std::uint64_t limit_;
  Reservation memory_;
  std::string cutoff_;
  bool is_closed_ = false;
  bool must_spill_ = false;

  Arena buffer_;
  std::vector<Entry> entries_;
  std::vector<Run> held_;
  std::size_t held_bytes_ = 0;
  std::vector<Run> spilled_;
  std::unique_ptr<Merge> merge_;  // Into `output_`, if there is one, or else for Next().
  std::unique_ptr<SpillFile> output_;
};

}  // namespace winnow
