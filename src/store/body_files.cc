#include "store/body_files.h"

#include <algorithm>

#include "store/log_format.h"

namespace winnow {
namespace {

constexpr std::size_t kOpenFilesMax = 256;

StoredFile LogNumbered(std::uint64_t number) { return {.role = FileRole::kLog, .number = number}; }

std::span<std::byte> RoomOf(std::string& text) { return std::as_writable_bytes(std::span(text)); }

}  // namespace

std::shared_ptr<const void> BodyFiles::Pin() const {
  const std::scoped_lock lock(mutex_);
  return pin_;
}

Result<BodyFiles::Source> BodyFiles::Locate(const BodyPlace& place) {
  std::unique_lock lock(mutex_);
  const auto after = stretches_.upper_bound(place.position);
  if (after == stretches_.begin() || std::prev(after)->second.end < place.position + place.bytes) {
    return Fail(ErrorCode::kDamaged, "{} is damaged: its log lacks the value at position {}",
                folder_.path(), place.position);
  }
  const File& file = files_.at(std::prev(after)->second.file);
  Source source{file.open, file.facts.number,
                sizeof(LogFileHeader) + place.position - file.facts.begin};
  if (source.file != nullptr) return source;

  lock.unlock();
  WINNOW_ASSIGN(source.file,
                folder_.files().Open(LogNumbered(source.number).PathIn(folder_.path())));
  lock.lock();
  files_.at(source.number).open = source.file;  // The reader's pin has kept it.
  opened_.push_back(source.number);
  if (opened_.size() > kOpenFilesMax) {
    if (const auto oldest = files_.find(opened_.front()); oldest != files_.end()) {
      oldest->second.open = nullptr;
    }
    opened_.pop_front();
  }
  return source;
}

Result<void> BodyFiles::Check(const Source& source, const Read& read) const {
  if (Hash(AsBytes(*read.into)) == read.place.hash) return {};
  return Fail(ErrorCode::kDamaged, "{} is damaged: the value at byte {} fails its checksum",
              LogNumbered(source.number).PathIn(folder_.path()), source.offset);
}

Result<void> BodyFiles::Fetch(std::span<const Read> reads) {
  std::vector<const Read*> started;
  const auto finish = [&](const Source& source, const Read& read) -> Result<void> {
    WINNOW_TRY(source.file->ReadAt(source.offset, RoomOf(*read.into)));
    return Check(source, read);
  };
  for (const Read& read : reads) {
    WINNOW_ASSIGN(const Source source, Locate(read.place));
    read.into->resize(read.place.bytes);
    if (&read == &reads.back()) {
      WINNOW_TRY(finish(source, read));
    } else if (source.file->ReadOrStart(source.offset, RoomOf(*read.into))) {
      WINNOW_TRY(Check(source, read));
    } else {
      started.push_back(&read);
    }
  }
  for (const Read* read : started) {
    WINNOW_ASSIGN(const Source source, Locate(read->place));
    WINNOW_TRY(finish(source, *read));
  }
  return {};
}

BodyFiles::Listing BodyFiles::List() const {
  const std::scoped_lock lock(mutex_);
  Listing listing;
  for (const auto& [begin, stretch] : stretches_) listing.stretches.push_back(stretch);
  for (const auto& [number, file] : files_) {
    if (file.is_kept && !file.is_gone) listing.releasable[number] = file.facts.bytes();
  }
  return listing;
}

std::uint64_t BodyFiles::kept_bytes() const {
  const std::scoped_lock lock(mutex_);
  std::uint64_t bytes = 0;
  for (const auto& [number, file] : files_) bytes += file.is_kept ? file.facts.bytes() : 0;
  return bytes;
}

void BodyFiles::Release(std::uint64_t file, Sequence at) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = files_.find(file); found != files_.end()) found->second.released_at = at;
}

void BodyFiles::Sweep() {
  std::vector<StoredFile> unneeded;
  std::vector<std::shared_ptr<const ReadFile>> open;  // Closed after the lock is released.
  {
    const std::scoped_lock lock(mutex_);
    for (; !eras_.empty() && eras_.front().pins.expired(); eras_.pop_front()) {
      for (const std::uint64_t number : eras_.front().gone) {
        open.push_back(std::move(files_.extract(number).mapped().open));
        unneeded.push_back(LogNumbered(number));
      }
    }
    if (unneeded.empty()) return;
    std::erase_if(stretches_, [&](const auto& at) { return !files_.contains(at.second.file); });
  }
  folder_.RemoveUnneeded(unneeded, {});
}

void BodyFiles::Cover(const BodyFile& file, std::uint64_t from) {
  const std::scoped_lock lock(mutex_);
  files_.try_emplace(file.number, File{file}).first->second.facts = file;
  auto next = stretches_.lower_bound(file.end);
  while (next != stretches_.begin() && std::prev(next)->second.end > from) {
    Stretch& older = std::prev(next)->second;
    const Stretch whole = older;
    if (whole.begin < from) {
      older.end = from;
    } else {
      stretches_.erase(whole.begin);
    }
    if (whole.end <= file.end) continue;
    next = stretches_.emplace(file.end, Stretch{file.end, whole.end, whole.file}).first;
  }
  if (next != stretches_.begin() && std::prev(next)->second.file == file.number) {
    std::prev(next)->second.end = file.end;
  } else {
    stretches_.emplace(from, Stretch{from, file.end, file.number});
  }
}

std::vector<BodyFile> BodyFiles::Needed(std::uint64_t last_unread, Sequence at) const {
  const std::scoped_lock lock(mutex_);
  std::vector<BodyFile> needed;
  for (const auto& [number, file] : files_) {
    const bool is_released = file.released_at && *file.released_at <= at;
    if ((file.is_kept || number <= last_unread) && !file.is_gone && !is_released) {
      needed.push_back(file.facts);
    }
  }
  return needed;
}

void BodyFiles::Adopt(std::span<const BodyFile> named) {
  const std::scoped_lock lock(mutex_);
  Era era{pin_, {}};
  for (auto& [number, file] : files_) {
    if (std::ranges::binary_search(named, number, {}, &BodyFile::number)) {
      file.is_kept = true;
    } else if (file.is_kept && !std::exchange(file.is_gone, true)) {
      era.gone.push_back(number);
    }
  }
  if (era.gone.empty()) return;
  eras_.push_back(std::move(era));
  pin_ = std::make_shared<char>();
}

}  // namespace winnow
