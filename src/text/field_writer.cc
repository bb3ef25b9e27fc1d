#include "text/field_writer.h"

#include <algorithm>
#include <numeric>

#include "text/varint.h"

namespace winnow {

Result<void> FieldWriter::Add(std::string_view term, const PlainPostings& postings) {
  constexpr std::size_t kDictionaryBytesMax = std::size_t{256} << 10;
  if (terms_++ % kTermsPerGroup == 0) {
    if (dictionary_.size() >= kDictionaryBytesMax) WINNOW_TRY(WriteDictionary());
    groups_.push_back({dictionary_.size(), 0});
    AppendVarint(file_.section_size(), dictionary_);
    previous_.clear();
  }
  const std::uint64_t start = file_.section_size();
  WINNOW_TRY(WritePostings(postings));
  const std::size_t shared = std::ranges::mismatch(term, previous_).in1 - term.begin();
  AppendVarint(shared, dictionary_);
  AppendVarint(term.size() - shared, dictionary_);
  dictionary_ += term.substr(shared);
  AppendVarint(postings.rows.size(), dictionary_);
  AppendVarint(postings.positions.size() - postings.rows.size(), dictionary_);
  AppendVarint(file_.section_size() - start, dictionary_);
  groups_.back().size = dictionary_.size() - groups_.back().offset;
  previous_ = term;
  return {};
}

Result<void> FieldWriter::WritePostings(const PlainPostings& postings) {
  BlockPacker packer(postings, kNoTextRow, {.start = AsBytes(lengths_).data()});
  rows_.clear();
  positions_.clear();
  last_.clear();
  blocks_.resize((postings.rows.size() - 1) / kPackedBlockSize);
  for (PostingBlock& block : blocks_) block = packer.Pack(rows_, positions_);
  const PostingBlock last = packer.Pack(last_, last_);
  if (!blocks_.empty()) {
    const std::uint64_t rows_offset = sizeof(ListHeader) + AsBytes(blocks_).size();
    ImpactFinder impacts;
    impacts.Add(last.impacts);
    for (PostingBlock& block : blocks_) {
      block.rows_offset += rows_offset;
      block.positions_offset += rows_offset + rows_.size();
      impacts.Add(block.impacts);
    }
    const ListHeader list{rows_offset + rows_.size() + positions_.size(), impacts.Find()};
    for (const Bytes bytes : {Bytes(std::as_bytes(std::span(&list, 1))), AsBytes(blocks_),
                              AsBytes(rows_), AsBytes(positions_)}) {
      WINNOW_TRY(file_.Append(bytes));
    }
  }
  const LastBlockHeader header{last.row_bits, last.count_bits, last.position_bits,
                               LoosestImpact(last.impacts)};
  WINNOW_TRY(file_.Append(std::as_bytes(std::span(&header, 1))));
  return file_.Append(AsBytes(last_));
}

Result<void> FieldWriter::WriteDictionary() {
  for (; written_groups_ < groups_.size(); ++written_groups_) {
    groups_[written_groups_].offset += file_.section_size();
  }
  WINNOW_TRY(file_.Append(AsBytes(dictionary_)));
  dictionary_.clear();
  return {};
}

Result<StoredField> FieldWriter::Finish(std::uint32_t id) {
  constexpr std::size_t kStepRows = 65536;
  WINNOW_TRY(WriteDictionary());
  const Extent groups{file_.section_size(), AsBytes(groups_).size()};
  WINNOW_TRY(file_.Append(AsBytes(groups_)));
  const unsigned bits = BitsToPack(lengths_);
  const std::uint32_t shift = bits <= 8 ? 0 : bits <= 16 ? 1 : 2;
  const Extent lengths{file_.section_size(), lengths_.size() << shift};
  for (std::span<const std::uint32_t> rest = lengths_; !rest.empty();) {
    const std::size_t count = std::min(kStepRows, rest.size());
    rows_.clear();
    AppendPackedRun(rest.first(count), 8U << shift, rows_);
    WINNOW_TRY(file_.Append(AsBytes(rows_)));
    rest = rest.subspan(count);
  }
  return StoredField{id, shift, std::accumulate(lengths_.begin(), lengths_.end(), std::uint64_t{0}),
                     groups, lengths};
}

}  // namespace winnow
