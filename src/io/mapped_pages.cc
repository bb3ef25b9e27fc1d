#include "io/mapped_pages.h"

#include <array>

namespace winnow {
namespace {

// Doubt ends when so many askings in a row have found verified pages still there: after one was
// seen to be gone, and after a touch that was only slow.
constexpr std::int32_t kAskingsAfterLoss = 8192;
constexpr std::int32_t kAskingsAfterDelay = 64;

}  // namespace

MappedPages::MappedPages(const PagedExtent& extent, std::unique_ptr<Mapping> mapping)
    : PageSource(extent),
      mapping_(std::move(mapping)),
      first_(mapping_->bytes().data() + extent.BytesOf({}).offset),
      verified_(DivideUp(extent.pages(), 64)),
      asked_(verified_.size()) {}

void MappedPages::Assign(Bits& bits, Pages pages, bool value) {
  for (std::uint32_t page = pages.begin; page < pages.end; ++page) {
    if (Test(bits, page) == value) continue;
    const std::uint64_t bit = std::uint64_t{1} << (page % 64);
    if (value) {
      bits[page / 64].fetch_or(bit, std::memory_order_relaxed);
    } else {
      bits[page / 64].fetch_and(~bit, std::memory_order_relaxed);
    }
  }
}

Bytes MappedPages::MemoryOf(Pages pages) const {
  const Extent bytes = extent().BytesOf(pages);
  return mapping_->bytes().subspan(bytes.offset, bytes.size);
}

// If it is slow, the thread may merely have lost its core, which a few askings will show.
void MappedPages::Probe(std::uint32_t page) {
  if (Test(verified_, page) && mapping_->Touch(first_ + page * extent().page_bytes())) {
    doubt_.store(kAskingsAfterDelay, std::memory_order_relaxed);
  }
}

void MappedPages::Forget() {
  for (Bits* bits : {&verified_, &asked_}) {
    for (std::atomic<std::uint64_t>& word : *bits) word.store(0, std::memory_order_relaxed);
  }
  mapping_->Unmap();
}

bool MappedPages::ListAbsent(Pages pages, std::vector<Pages>& reads) {
  std::array<unsigned char, 256> flags;  // Filled as far as it is read.
  const bool were_verified = AreVerified(pages);
  bool are_all_there = true;
  bool is_any_gone = false;
  for (Pages some; pages.begin < pages.end; pages.begin = some.end) {
    some = {pages.begin, pages.begin + std::min<std::uint32_t>(pages.size(), flags.size())};
    mapping_->FindResident(MemoryOf(some), std::span(flags).first(some.size()));
    for (std::uint32_t page = some.begin; page < some.end; ++page) {
      if ((flags[page - some.begin] & 1) != 0) continue;
      are_all_there = false;
      is_any_gone |= Test(verified_, page);
      Assign(verified_, {page, page + 1}, false);
      if (!Test(asked_, page)) AddToReads(page, reads);
    }
  }
  if (is_any_gone) {
    doubt_.store(kAskingsAfterLoss, std::memory_order_relaxed);
  } else if (were_verified) {
    EaseDoubt();
  }
  return are_all_there;
}

void MappedPages::EaseDoubt() {
  if (is_in_doubt()) doubt_.fetch_sub(1, std::memory_order_relaxed);
}

Pages MappedPages::ResidentFrom(std::uint32_t page) {
  std::array<unsigned char, kReadBytesMax / kPageBytes> flags{};
  const std::uint32_t count = std::min<std::uint32_t>(extent().pages() - page, flags.size());
  mapping_->FindResident(MemoryOf({page, page + count}), std::span(flags).first(count));
  Pages there{page, page};
  while (there.size() < count && (flags[there.size()] & 1) != 0) ++there.end;
  if (!there.empty() && Test(verified_, page)) EaseDoubt();
  return there;
}

void MappedPages::Start(std::span<Pages> reads, ReaderTag /*reader*/) {
  for (const Pages read : reads) {
    Assign(asked_, read, true);
    mapping_->WillRead(MemoryOf(read));
  }
}

bool MappedPages::HasEnded(Pages read) {
  const Pages last{read.end - 1, read.end};
  if (AreVerified(last)) return true;
  unsigned char flag = 0;
  mapping_->FindResident(MemoryOf(last), {&flag, 1});
  return (flag & 1) != 0;
}

void MappedPages::AwaitEnd(Pages read) {
  mapping_->Touch(first_ + (read.end - 1) * extent().page_bytes());
}

Result<void> MappedPages::VerifyRest(Pages pages) {
  for (std::uint32_t page = pages.begin; page < pages.end; ++page) {
    if (Test(verified_, page)) continue;
    WINNOW_TRY(extent().Verify({page, page + 1}, first_));
    Assign(verified_, {page, page + 1}, true);
  }
  return {};
}

// Asking for a page before touching it keeps the kernel from reading many around it.
Result<void> MappedPages::Bring(Pages pages, ReaderTag reader, bool /*may_overdraw*/,
                                Arrival& arrival) {
  if (AreVerified(pages)) return {};
  std::vector<Pages> reads;
  arrival.has_waited = !ListAbsent(pages, reads) && reads.empty();
  for (Pages read : reads) {
    Start({&read, 1}, reader);
    ++arrival.reads;
    arrival.bytes += extent().BytesOf(read).size;
    WINNOW_TRY(VerifyRest(read));
  }
  return Accept(pages);
}

Result<void> MappedPages::Accept(Pages pages) {
  WINNOW_TRY(VerifyRest(pages));
  Assign(asked_, pages, false);
  return {};
}

}  // namespace winnow
