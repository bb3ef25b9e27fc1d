#include "text/memory_index.h"

#include <algorithm>
#include <numeric>

#include "base/guarded.h"

namespace winnow {

class MemoryIndex::Reader final : public FieldIndex {
 public:
  struct NumberedTerm {
    std::string_view text;
    std::uint32_t number;
  };

  Reader(std::shared_ptr<const MemoryIndex> index, std::uint32_t rows)
      : index_(std::move(index)), rows_(rows) {
    const std::scoped_lock lock(index_->mutex_);
    lengths_ = index_->lengths_;
    terms_ = static_cast<std::uint32_t>(index_->postings_.size());
    words_ = std::accumulate(lengths_->data() + rows - rows % kRowsPerSum, lengths_->data() + rows,
                             index_->words_before_[rows / kRowsPerSum]);
  }

  [[nodiscard]] std::uint32_t rows() const override { return rows_; }
  [[nodiscard]] std::uint64_t words() const override { return words_; }
  [[nodiscard]] Result<RowLengths> Lengths(ReadStream& /*reads*/) const override {
    return lengths();
  }

  [[nodiscard]] Result<Postings> Find(std::string_view term, ReadStream& /*reads*/) const override {
    const TermKey key(term);
    std::unique_lock lock(index_->mutex_);
    const std::uint32_t number = index_->terms_.Find(key);
    lock.unlock();
    return number < terms_ ? Read(number) : Postings();
  }

  Result<void> ForEachMatch(TermPattern& pattern, const VisitTerm& visit, const StopSignal& stop,
                            ReadStream& /*reads*/) const override {
    std::vector<NumberedTerm> terms;
    for (std::uint32_t first = 0; first < terms_; first += kTermsPerLock) {
      WINNOW_TRY(stop.Check());
      terms.clear();
      AppendTerms(first, terms);
      for (const NumberedTerm& term : terms) {
        const TermPattern::Fit fit = pattern.Test(term.text);
        if (!fit.matches) continue;
        Postings postings = Read(term.number);
        if (postings.rows != 0) WINNOW_TRY(visit(term.text, fit.edits, std::move(postings)));
      }
    }
    return {};
  }

  [[nodiscard]] std::unique_ptr<TermWalk> Walk(ReadStream& reads) const override;

  [[nodiscard]] Postings Read(std::uint32_t number) const {
    std::unique_lock lock(index_->mutex_);
    const GrowingPostings copy = index_->postings_[number];
    lock.unlock();
    return copy.Read(rows_, lengths());
  }

 private:
  static constexpr std::uint32_t kTermsPerLock = 4096;

  [[nodiscard]] RowLengths lengths() const { return {.start = AsBytes(*lengths_).data()}; }

  void AppendTerms(std::uint32_t first, std::vector<NumberedTerm>& terms) const {
    const std::scoped_lock lock(index_->mutex_);
    for (std::uint32_t number = first; number < std::min(terms_, first + kTermsPerLock); ++number) {
      terms.push_back({index_->terms_[number], number});
    }
  }

  std::shared_ptr<const MemoryIndex> index_;
  std::shared_ptr<const std::vector<std::uint32_t>> lengths_;
  std::uint32_t rows_;
  std::uint32_t terms_;  // Later ones are only in later rows.
  std::uint64_t words_;
};

class MemoryIndex::Walker final : public TermWalk {
 public:
  Walker(const Reader& reader, std::vector<Reader::NumberedTerm> terms)
      : reader_(reader), terms_(std::move(terms)) {
    std::ranges::sort(terms_, {}, &Reader::NumberedTerm::text);
  }

  Result<bool> Next() override { return ++passed_ <= terms_.size(); }
  [[nodiscard]] std::string_view term() const override { return terms_[passed_ - 1].text; }
  Result<Postings> Read() override { return reader_.Read(terms_[passed_ - 1].number); }

 private:
  const Reader& reader_;
  std::vector<Reader::NumberedTerm> terms_;
  std::size_t passed_ = 0;
};

std::unique_ptr<TermWalk> MemoryIndex::Reader::Walk(ReadStream& /*reads*/) const {
  std::vector<NumberedTerm> terms;
  terms.reserve(terms_);
  for (std::uint32_t first = 0; first < terms_; first += kTermsPerLock) AppendTerms(first, terms);
  return std::make_unique<Walker>(*this, std::move(terms));
}

Result<std::shared_ptr<MemoryIndex>> MemoryIndex::Create(const AnalyzerOptions& options,
                                                         const MemoryBudget& budget) {
  WINNOW_ASSIGN(Analyzer analyzer, Analyzer::Open(options));
  return std::make_shared<MemoryIndex>(std::move(analyzer), budget);
}

MemoryIndex::MemoryIndex(Analyzer analyzer, const MemoryBudget& budget)
    : analyzer_(std::move(analyzer)),
      reservation_(budget, MemoryUse::kTails),
      lengths_(std::make_shared<std::vector<std::uint32_t>>(16)) {}

Result<void> MemoryIndex::Add(std::span<const std::string_view> texts) {
  constexpr std::size_t kPendingMax = 2048;
  if (has_failed_) return Fail(ErrorCode::kSystem, "an earlier row could not be indexed");
  if (texts.size() >= kNoTextRow - rows_) {
    return Fail(ErrorCode::kInvalidInput, "a text index holds fewer than {} rows", kNoTextRow);
  }
  has_failed_ = true;
  WINNOW_TRY(Guarded([&]() -> Result<void> {
    std::uint32_t row = rows_;
    for (const std::string_view text : texts) {
      pending_lengths_.push_back(
          analyzer_.ForEachTerm(text, [&](std::string_view term, std::uint32_t position) {
            pending_.push_back({NumberOf(term), row, position});
          }));
      ++row;
      if (pending_.size() + pending_lengths_.size() >= kPendingMax) ApplyPending();
    }
    ApplyPending();
    return {};
  }));
  has_failed_ = false;
  if (pending_.capacity() > 4 * kPendingMax) pending_ = std::vector<Occurrence>();
  bytes_ = terms_.bytes() + postings_.capacity() * sizeof(GrowingPostings) + store_.blocks.bytes() +
           store_.open_bytes + AsBytes(*lengths_).size();
  reservation_.Set(bytes_);
  return {};
}

std::shared_ptr<const FieldIndex> MemoryIndex::View(std::uint32_t rows) const {
  return std::make_shared<Reader>(shared_from_this(), rows);
}

std::uint32_t MemoryIndex::NumberOf(std::string_view term) {
  const TermKey key(term);
  if (const std::uint32_t number = terms_.Find(key); number != TermTable::kAbsent) return number;
  const std::scoped_lock lock(mutex_);
  return terms_.Add(key);
}

void MemoryIndex::ApplyPending() {
  constexpr std::size_t kAhead = 8;
  const std::scoped_lock lock(mutex_);
  for (const std::uint32_t length : pending_lengths_) AddLength(length);
  store_.lengths = {.start = AsBytes(*lengths_).data()};
  postings_.resize(terms_.size());
  for (std::size_t i = 0; i < pending_.size(); ++i) {
    if (i + kAhead < pending_.size()) __builtin_prefetch(&postings_[pending_[i + kAhead].term]);
    postings_[pending_[i].term].Add(pending_[i].row, pending_[i].position, store_);
  }
  pending_.clear();
  pending_lengths_.clear();
}

void MemoryIndex::AddLength(std::uint32_t length) {
  const std::uint32_t row = rows_;
  if (row == lengths_->size()) {
    auto larger = std::make_shared<std::vector<std::uint32_t>>(2 * std::size_t{row});
    std::ranges::copy(*lengths_, larger->begin());
    lengths_ = std::move(larger);
  }
  (*lengths_)[row] = length;
  words_ += length;
  if ((row + 1) % kRowsPerSum == 0) words_before_.push_back(words_);
  rows_.store(row + 1, std::memory_order_release);
}

}  // namespace winnow
