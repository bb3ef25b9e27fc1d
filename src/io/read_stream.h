#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "io/page_source.h"
#include "io/read_options.h"

namespace winnow {

class MappedPages;

// A consumer's progress through a list of items, and how far the look-ahead has got.
struct Trail {
  // All of the list will be used. Otherwise look-ahead grows only while items are used in order.
  bool is_certain = false;
  std::size_t used = 0;    // One past the item that was used last.
  std::size_t asked = 0;   // The first that has not been looked at.
  std::size_t resume = 0;  // When this one is used, more are.
  std::size_t wave_bytes = 0;
};

// One consumer's reads. It says through a Lease which bytes it needs and which it will, and the
// stream merges those that are adjacent and keeps several reads in flight. Bytes that are known to
// be in memory never get this far.
//
// The distance that it looks ahead grows on misses and decays on hits. It lasts as long as the
// stream, so a graph walk does not start each hop from one read. One thread at a time may use it,
// and only while every section that it has read still exists.
class ReadStream {
 public:
  // Called when a consumer is about to wait, so that it can name what it will want next.
  using Ahead = std::function<void()>;

  explicit ReadStream(ReadOptions options = {})
      : options_(options), distance_(options.look_ahead.concurrency) {}

  [[nodiscard]] const ReadOptions& options() const { return options_; }
  [[nodiscard]] std::uint32_t distance() const { return distance_; }
  // For a consumer that has nowhere else to keep one.
  Trail& TrailOf(const void* list) { return trails_[list]; }

  // Runs `read`, in which a miss starts its reads and fails rather than wait. Says whether any did.
  // So several consumers can each get one step further, for one wait in Drain().
  bool Scout(const std::function<void()>& read);
  void Drain();

  ReadCounts counts;

 private:
  friend class Lease;

  struct Flight {
    PageSource* source;
    Pages pages;
    std::uint64_t round;  // How many waits came before it.
  };
  struct Sighting {
    const MappedPages* source;
    Pages pages;
  };
  enum class Need : std::uint8_t { kSure, kGuess };

  void NoteHit() { distance_ -= distance_ > 1 ? 1 : 0; }
  void NoteMisses(std::size_t reads);
  // Whether the kernel has them, or had a moment ago. A scan thus asks once for many blocks.
  bool Sees(MappedPages& source, Pages pages);
  // Until they are in memory. It sorts and merges `wanted`, as does Ask().
  Result<void> Load(PageSource& source, std::vector<Pages>& wanted, const Ahead& ahead);
  // Starts their reads. For a guess, only those that it need not wait to start.
  void Ask(PageSource& source, std::vector<Pages>& wanted, Need need);
  void Start(PageSource& source, std::span<Pages> reads, Need need);
  void AwaitOldest();
  void CountWait(std::uint64_t round);

  ReadOptions options_;
  std::uint32_t distance_;
  std::optional<ReaderTag> tag_;
  std::uint32_t until_probe_ = 0;
  std::uint64_t round_ = 0;
  bool is_scouting_ = false;
  bool has_scout_missed_ = false;
  std::vector<Flight> flights_;      // The oldest first. Some may have ended.
  std::vector<Sighting> sightings_;  // The last few, the oldest first.
  std::map<const void*, Trail> trails_;
};

// The stream for each part of a table.
using PartStreams = std::function<ReadStream&(std::uint32_t part)>;

}  // namespace winnow
