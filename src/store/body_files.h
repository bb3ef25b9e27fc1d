// A large value may stay where the log wrote it, as a body, and its row then holds only its
// position. So flushes and merges never copy it. A log file with bodies is kept after recovery has
// ceased to need it, until whoever wrote them releases it.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/folder.h"

namespace winnow {

struct BodyPlace {
  std::uint64_t position = 0;
  std::uint64_t bytes = 0;
  std::uint64_t hash = 0;  // Hash() of them.
};

// Any thread may use it.
class BodyFiles {
 public:
  // The positions from `begin` to `end` that are read from one file.
  struct Stretch {
    std::uint64_t begin;
    std::uint64_t end;
    std::uint64_t file;
  };
  struct Listing {
    std::vector<Stretch> stretches;                     // Ascending.
    std::map<std::uint64_t, std::uint64_t> releasable;  // The bytes of each such file.
  };
  struct Read {
    BodyPlace place;
    std::string* into;
  };

  // `folder` must outlive it.
  explicit BodyFiles(Folder& folder) : folder_(folder) {}

  // While it is held, the bodies of every snapshot that is taken after it can be read.
  [[nodiscard]] std::shared_ptr<const void> Pin() const;
  // Those that are not in memory are read together. Each is checked against its hash.
  Result<void> Fetch(std::span<const Read> reads);

  [[nodiscard]] Listing List() const;
  // Of the files that only their bodies keep.
  [[nodiscard]] std::uint64_t kept_bytes() const;
  // No row points into that file from batch `at` on. It goes after the next checkpoint.
  void Release(std::uint64_t file, Sequence at);
  // Removes the files that have gone and that no pin holds any longer.
  void Sweep();

  // The rest are for the log. `file` has bodies from position `from` to its end, and takes those
  // positions over from any older file.
  void Cover(const BodyFile& file, std::uint64_t from);
  // What a manifest of batch `at` must name, if recovery will read no file up to `last_unread`.
  [[nodiscard]] std::vector<BodyFile> Needed(std::uint64_t last_unread, Sequence at) const;
  // That manifest is installed.
  void Adopt(std::span<const BodyFile> named);

 private:
  struct File {
    BodyFile facts;
    bool is_kept = false;  // A manifest has named it.
    bool is_gone = false;  // A later one has not.
    std::optional<Sequence> released_at = {};
    std::shared_ptr<const ReadFile> open = {};
  };
  struct Source {
    std::shared_ptr<const ReadFile> file;
    std::uint64_t number;
    std::uint64_t offset;
  };
  struct Era {
    std::weak_ptr<const void> pins;
    std::vector<std::uint64_t> gone;  // At its end.
  };

  Result<Source> Locate(const BodyPlace& place);
  Result<void> Check(const Source& source, const Read& read) const;

  Folder& folder_;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, File> files_;         // By number.
  std::map<std::uint64_t, Stretch> stretches_;  // By where they begin. They do not overlap.
  std::deque<std::uint64_t> opened_;            // Files, the earliest first.
  std::shared_ptr<const void> pin_ = std::make_shared<char>();
  std::deque<Era> eras_;
};

}  // namespace winnow
