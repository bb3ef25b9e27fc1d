// A record is stored as: length of key | length of payload | key | payload. A length has seven bits
// in each byte, the least first, and the top bit set in all but its last byte.
#include "query/record_sorter.h"

#include <algorithm>
#include <iterator>

namespace winnow {
namespace {

constexpr std::size_t kBufferRecordsMin = 1024;
constexpr std::size_t kBufferRecordsMax = 32768;
constexpr std::size_t kBufferBytesMax = std::size_t{4} << 20;
constexpr std::size_t kSpillStepBytes = std::size_t{1} << 20;
// At so many files, the smaller half become one.
constexpr std::size_t kSpillFilesMax = 32;

std::size_t LengthBytes(std::size_t length) { return DivideUp(std::bit_width(length | 1), 7); }

char* PutLength(std::size_t length, char* to) {
  for (; length >= 128; length >>= 7) *to++ = static_cast<char>(length | 128);
  *to = static_cast<char>(length);
  return to + 1;
}

std::size_t TakeLength(const char*& from) {
  std::size_t length = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<unsigned char>(*from++);
    length |= std::size_t{byte & 127U} << shift;
    if (byte < 128) return length;
  }
}

Record RecordAt(const char* from) {
  const std::size_t key = TakeLength(from);
  const std::size_t payload = TakeLength(from);
  return {{from, key}, {from + key, payload}};
}

// All that is stored for the record at `from`.
std::string_view StoredAt(const char* from) {
  const std::string_view payload = RecordAt(from).payload;
  return {from, static_cast<std::size_t>(payload.data() - from) + payload.size()};
}

std::uint64_t HeadOf(std::string_view key) {
  if (key.size() >= 8) return __builtin_bswap64(LoadUnaligned<std::uint64_t>(AsBytes(key).data()));
  std::uint64_t head = 0;
  for (std::size_t i = 0; i < key.size(); ++i) {
    head |= std::uint64_t{static_cast<unsigned char>(key[i])} << (56 - 8 * i);
  }
  return head;
}

template <class T>
void MoveAll(std::vector<T>& from, std::vector<T>& to) {
  std::ranges::move(from, std::back_inserter(to));
  from.clear();
}

}  // namespace

// Sorted records: those in `frame`, and then those of `file`, which may be null.
struct RecordSorter::Run {
  std::string frame;
  std::unique_ptr<SpillFile> file;
};

class RecordSorter::Merge {
 public:
  explicit Merge(std::vector<Run> runs) {
    for (Run& run : runs) sources_.push_back({std::move(run)});
  }

  Result<const Record*> Next() {
    const auto later = [](const Source* a, const Source* b) {
      return a->head != b->head ? a->head > b->head : a->record.key > b->record.key;
    };
    if (!std::exchange(has_started_, true)) {
      for (Source& source : sources_) {
        WINNOW_ASSIGN(const bool has_record, source.Advance());
        if (has_record) heap_.push_back(&source);
      }
      std::ranges::make_heap(heap_, later);
    } else if (!heap_.empty()) {
      std::ranges::pop_heap(heap_, later);
      WINNOW_ASSIGN(const bool has_record, heap_.back()->Advance());
      if (!has_record) heap_.pop_back();
      if (has_record) std::ranges::push_heap(heap_, later);
    }
    return heap_.empty() ? nullptr : &heap_[0]->record;
  }

  // Of the record that Next() gave.
  [[nodiscard]] std::string_view stored() const { return heap_[0]->stored; }

 private:
  struct Source {
    Result<bool> Advance() {
      if (position == run.frame.size()) {
        position = 0;
        WINNOW_ASSIGN(const bool more, run.file ? run.file->Read(run.frame) : Result<bool>(false));
        if (!more) {
          const Run spent = std::move(run);
          return false;
        }
      }
      record = RecordAt(&run.frame[position]);
      stored = StoredAt(&run.frame[position]);
      head = HeadOf(record.key);
      position += stored.size();
      return true;
    }

    Run run;
    std::size_t position = 0;
    std::uint64_t head = 0;
    Record record = {};
    std::string_view stored = {};
  };

  std::vector<Source> sources_;
  std::vector<Source*> heap_;
  bool has_started_ = false;
};

RecordSorter::RecordSorter(const QueryContext& context, std::size_t room_bytes, std::uint64_t limit)
    : context_(context),
      room_bytes_(room_bytes),
      frame_bytes_(std::clamp<std::size_t>(room_bytes / (4 * kSpillFilesMax), 1024, 65536)),
      limit_(std::max<std::uint64_t>(limit, 1)),
      memory_(context.memory, MemoryUse::kQueries) {}

RecordSorter::~RecordSorter() = default;

void RecordSorter::Add(std::string_view key, std::string_view payload) {
  if (Rejects(key)) return;
  char* to = buffer_.Allocate(LengthBytes(key.size()) + LengthBytes(payload.size()) + key.size() +
                              payload.size());
  entries_.push_back({HeadOf(key), to});
  to = PutLength(payload.size(), PutLength(key.size(), to));
  std::copy(payload.begin(), payload.end(), std::copy(key.begin(), key.end(), to));
}

void RecordSorter::Adopt(RecordSorter& other) {
  MoveAll(other.held_, held_);
  MoveAll(other.spilled_, spilled_);
  held_bytes_ += std::exchange(other.held_bytes_, 0);
  room_bytes_ += other.room_bytes_;
  other.memory_.Set(0);
  memory_.Set(bytes());
}

bool RecordSorter::is_buffer_due() const {
  if (is_closed_) return !entries_.empty();
  return entries_.size() >= kBufferRecordsMax ||
         (entries_.size() >= kBufferRecordsMin && entries_.size() / 2 >= limit_) ||
         buffer_.bytes() >= std::min(room_bytes_ / 4, kBufferBytesMax);
}

bool RecordSorter::is_busy() const {
  return output_ != nullptr || must_spill_ || spilled_.size() >= kSpillFilesMax || is_buffer_due();
}

std::size_t RecordSorter::bytes() const { return held_bytes_ + spilled_.size() * frame_bytes_; }

Result<void> RecordSorter::Work() {
  if (output_ != nullptr) return ContinueSpill();
  if (std::exchange(must_spill_, false)) {
    held_bytes_ = 0;
    return StartSpill(held_, held_.size());
  }
  if (spilled_.size() < kSpillFilesMax) return SealBuffer();
  std::ranges::sort(spilled_, std::greater(), [](const Run& run) { return run.file->size(); });
  return StartSpill(spilled_, kSpillFilesMax / 2);
}

Result<void> RecordSorter::SealBuffer() {
  const auto earlier = [](Entry a, Entry b) {
    return a.head != b.head ? a.head < b.head : RecordAt(a.record).key < RecordAt(b.record).key;
  };
  if (entries_.size() > limit_) {
    std::nth_element(entries_.data(), &entries_[limit_], entries_.data() + entries_.size(),
                     earlier);
    const std::string_view lost = RecordAt(entries_[limit_].record).key;
    if (!Rejects(lost)) cutoff_ = lost;
    entries_.resize(limit_);
  }
  std::ranges::sort(entries_, earlier);
  std::size_t size = 0;
  for (const Entry entry : entries_) size += StoredAt(entry.record).size();
  std::string& frame = held_.emplace_back().frame;
  frame.reserve(size);
  for (const Entry entry : entries_) frame += StoredAt(entry.record);
  held_bytes_ += size;
  entries_.clear();
  buffer_.Clear();

  Result<void> fits = memory_.Resize(bytes(), "the grouping");
  if (context_.spills == nullptr) return fits;
  memory_.Set(bytes());
  must_spill_ = !fits || held_bytes_ > room_bytes_ / 2;
  return {};
}

// Of the last `count` of `runs`.
Result<void> RecordSorter::StartSpill(std::vector<Run>& runs, std::size_t count) {
  WINNOW_ASSIGN(output_, context_.spills->Create());
  const auto first = runs.end() - static_cast<std::ptrdiff_t>(count);
  merge_ = std::make_unique<Merge>(
      std::vector<Run>(std::make_move_iterator(first), std::make_move_iterator(runs.end())));
  runs.erase(first, runs.end());
  return {};
}

Result<void> RecordSorter::ContinueSpill() {
  std::string frame;
  for (std::size_t written = 0; written < kSpillStepBytes;) {
    WINNOW_ASSIGN(const Record* record, merge_->Next());
    if (record != nullptr) frame += merge_->stored();
    if (record != nullptr && frame.size() < frame_bytes_) continue;
    if (!frame.empty()) WINNOW_TRY(output_->Append(frame));
    written += frame.size();
    frame.clear();
    if (record != nullptr) continue;
    output_->EndWriting();
    spilled_.push_back({{}, std::move(output_)});
    merge_.reset();
    memory_.Set(bytes());
    break;
  }
  return {};
}

Result<const Record*> RecordSorter::Next() {
  if (merge_ == nullptr) {
    MoveAll(spilled_, held_);
    merge_ = std::make_unique<Merge>(std::exchange(held_, {}));
  }
  return merge_->Next();
}

}  // namespace winnow
