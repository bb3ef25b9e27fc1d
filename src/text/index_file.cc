#include "text/index_file.h"

#include <mutex>

#include "text/analyzer.h"
#include "text/dictionary_reader.h"

namespace winnow {
namespace {

class StoredFieldIndex final : public FieldIndex {
 public:
  StoredFieldIndex(std::shared_ptr<const Section> section, const StoredField& field,
                   std::uint32_t rows)
      : section_(std::move(section)), field_(field), rows_(rows) {}

  [[nodiscard]] std::uint32_t rows() const override { return rows_; }
  [[nodiscard]] std::uint64_t words() const override { return field_.words; }

  // Scoring looks them up at random, so all must stay. Unless they are mapped, they are copied
  // once.
  [[nodiscard]] Result<RowLengths> Lengths(ReadStream& reads) const override {
    Lease words(*section_, reads);
    std::unique_lock lock(mutex_, std::defer_lock);
    if (!words.is_lasting()) lock.lock();
    const std::byte* start = lock && !lengths_.empty() ? lengths_.data() : nullptr;
    if (start == nullptr) {
      std::vector<std::byte> copy;
      WINNOW_ASSIGN(start, words.Keep(field_.lengths, copy));
      if (lock) lengths_ = std::move(copy);
    }
    return RowLengths{start, field_.length_shift, ~0U >> (32 - (8U << field_.length_shift))};
  }

  [[nodiscard]] Result<Postings> Find(std::string_view term, ReadStream& reads) const override {
    DictionaryReader reader(*section_, field_.groups, rows_, reads);
    WINNOW_ASSIGN(const bool has_term, reader.Seek(term));
    if (!has_term || reader.term() != term) return Postings();
    return reader.Read();
  }

  Result<void> ForEachMatch(TermPattern& pattern, const VisitTerm& visit, const StopSignal& stop,
                            ReadStream& reads) const override {
    DictionaryReader reader(*section_, field_.groups, rows_, reads);
    std::string after;
    WINNOW_ASSIGN(bool has_term, reader.Seek(pattern.prefix()));
    while (has_term && reader.term().starts_with(pattern.prefix())) {
      WINNOW_TRY(stop.Check());
      const TermPattern::Fit fit = pattern.Test(reader.term());
      if (fit.matches) {
        WINNOW_ASSIGN(Postings postings, reader.Read());
        WINNOW_TRY(visit(reader.term(), fit.edits, std::move(postings)));
      }
      if (fit.hopeless_bytes != 0) {
        after = reader.term().substr(0, fit.hopeless_bytes);
        after += '\xff';  // No term has that byte.
      }
      WINNOW_ASSIGN(has_term, fit.hopeless_bytes == 0 ? reader.Next() : reader.Seek(after));
    }
    return {};
  }

  [[nodiscard]] std::unique_ptr<TermWalk> Walk(ReadStream& reads) const override {
    return std::make_unique<DictionaryReader>(*section_, field_.groups, rows_, reads);
  }

 private:
  std::shared_ptr<const Section> section_;
  StoredField field_;
  std::uint32_t rows_;
  mutable std::mutex mutex_;
  mutable std::vector<std::byte> lengths_;
};

}  // namespace

Result<IndexFile> IndexFile::Open(std::shared_ptr<const CheckedFile> file,
                                  std::shared_ptr<PageCache> cache, std::uint32_t rows) {
  WINNOW_ASSIGN(const Buffer<std::byte> directory, file->Load<std::byte>(1));
  ByteReader reader(AsBytes(directory));
  const auto header = reader.Get<IndexFileHeader>();
  const std::vector<StoredField> fields = reader.GetArray<StoredField>();
  if (!reader.finished()) return file->Damaged("its list of fields is malformed");
  if (header.rows != rows) return file->Damaged("it holds the wrong number of rows");
  if (header.analyzer_version != kAnalyzerVersion) {
    return Fail(ErrorCode::kUnsupported,
                "{} was made by version {} of the text analyzer, and this winnow has version {}",
                file->path(), header.analyzer_version, kAnalyzerVersion);
  }
  IndexFile index;
  WINNOW_ASSIGN(index.data_, Section::Open(std::move(file), 0, Tier::kData, std::move(cache)));
  const std::shared_ptr<const Section>& section = index.data_;
  for (const StoredField& field : fields) {
    if (!section->Contains(field.groups) || !section->Contains(field.lengths) ||
        field.length_shift > 2 || field.lengths.size != std::uint64_t{rows} << field.length_shift) {
      return section->Damaged("a field is malformed");
    }
    index.fields_.emplace_back(field.id, std::make_shared<StoredFieldIndex>(section, field, rows));
  }
  return index;
}

std::shared_ptr<const FieldIndex> IndexFile::Find(std::uint32_t field_id) const {
  for (const auto& [id, field] : fields_) {
    if (id == field_id) return field;
  }
  return nullptr;
}

}  // namespace winnow
