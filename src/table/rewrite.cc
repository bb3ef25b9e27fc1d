#include "table/rewrite.h"

#include <algorithm>

#include "table/key_merge.h"
#include "table/words_writer.h"

namespace winnow {
namespace {

// A node that keeps its edges looks for no better ones, and those that lead to deleted nodes are
// not replaced. So a graph is built anew once the shares that it has lost and gained add up to
// this.
constexpr float kWearMax = 0.5F;

class Rewriter {
 public:
  Rewriter(const Workshop& workshop, const FrozenParts& inputs)
      : workshop_(workshop), inputs_(inputs), view_{inputs.table->definition, {}, {}} {
    for (const Part& part : inputs.parts) view_.parts.emplace_back(part, inputs.at);
    streams_.assign(view_.parts.size(), ReadStream(workshop.reading));
  }

  Result<Rewritten> Run() {
    WINNOW_TRY(OrderRows());
    if (order_.empty()) return std::move(result_);
    std::vector<SegmentVectors> vectors;
    workshop_.charge(0);
    for (const Column& column : view_.schema().columns) {
      if (!column.index) continue;
      WINNOW_TRY(WriteVectors(column, vectors));
      workshop_.charge(column.id);
    }
    const auto supply = [&](const Column& column, std::uint32_t first, std::uint32_t count,
                            Batch& into) {
      return gatherer_.Read(view_, column, std::span(order_).subspan(first, count), into, reads_);
    };
    WINNOW_ASSIGN(result_.segment, WriteRows(workshop_, view_.schema(),
                                             static_cast<std::uint32_t>(order_.size()), supply));
    result_.segment->vectors = std::move(vectors);
    WINNOW_TRY(WriteWords());
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is_flush() const { return inputs_.parts[0].tail != nullptr; }

  Result<void> OrderRows() {
    const auto choose = [&](std::uint32_t part, std::uint32_t block, auto& rows) -> Result<bool> {
      std::array<std::uint64_t, kBlockWords> room{};
      ForEachBit(view_.parts[part].LiveMask(block, room),
                 [&](std::uint32_t bit) { rows.push_back(block * kBlockRows + bit); });
      return block + 1 < view_.parts[part].blocks();
    };
    KeyMerge merge(view_, choose, reads_);
    order_.reserve(view_.live_rows());
    for (bool more = true; more;) {
      WINNOW_TRY(workshop_.pool.CheckStop());
      WINNOW_ASSIGN(more, merge.Next(order_.capacity() + 1, order_));
    }
    for (const PartView& part : view_.parts) {
      result_.new_rows.emplace_back(part.rows(), Rewritten::kGone);
    }
    for (std::uint32_t row = 0; row < order_.size(); ++row) {
      result_.new_rows[order_[row].part][order_[row].row] = row;
    }
    return {};
  }

  // Postings are merged, so no text is analysed twice.
  Result<void> WriteWords() {
    std::vector<std::shared_ptr<const FieldIndex>> pins;
    std::vector<FieldSources> fields;
    for (const Column& column : view_.schema().columns) {
      if (!column.analyzer) continue;
      FieldSources& field = fields.emplace_back(FieldSources{column.id, {}});
      for (std::size_t part = 0; part < inputs_.parts.size(); ++part) {
        WINNOW_ASSIGN(pins.emplace_back(),
                      inputs_.parts[part].FindWords(column.id, view_.parts[part].rows()));
        if (pins.back() == nullptr) continue;
        field.sources.push_back({pins.back().get(), result_.new_rows[part], &streams_[part]});
      }
      workshop_.charge(column.id);
    }
    return WriteWordsFile(workshop_, fields, *result_.segment);
  }

  Result<void> CopyVectors(const Column& column, VectorWriter& writer) {
    Batch batch;
    for (std::span<const RowAddress> left = order_; !left.empty();
         left = left.subspan(batch.size())) {
      WINNOW_TRY(workshop_.pool.CheckStop());
      const std::size_t count = std::min(left.size(), VectorScan::kChunkRows);
      WINNOW_TRY(gatherer_.Read(view_, column, left.first(count), batch, reads_));
      WINNOW_TRY(writer.Append(batch));
    }
    return {};
  }

  Result<void> WriteVectors(const Column& column, std::vector<SegmentVectors>& written) {
    VectorWriter writer(workshop_, column);
    WINNOW_TRY(CopyVectors(column, writer));
    if (writer.empty()) return {};

    std::vector<CodeSet> old_codes(inputs_.parts.size());
    for (std::size_t part = 0; part < old_codes.size(); ++part) {
      if (const SegmentVectors* vectors = VectorsOf(part, column)) {
        WINNOW_ASSIGN(old_codes[part], vectors->codes->Load());
      }
    }
    const auto find_code = [&](const Codebook& codebook, std::uint32_t row) -> KnownCode {
      const RowAddress from = order_[row];
      if (const CodeSet& codes = old_codes[from.part]; codes.codebook.get() == &codebook) {
        const std::uint32_t node = codes.node_of_row[from.row];
        return {codes.Record(node), &codes.bounds[node], codes.squared_norms[node]};
      }
      const TailCodes* codes = inputs_.parts[from.part].FindTailCodes(column.id);
      const bool known =
          codes && codes->codebook().get() == &codebook && from.row < codes->encoded_rows();
      return known ? codes->Code(from.row) : KnownCode();
    };
    // Only a segment that holds most of the table will last long enough to repay a check of recall.
    const bool quick = is_flush() || 2 * order_.size() < RowsInTable();
    WINNOW_ASSIGN(const CodeSet* codes,
                  writer.Encode(inputs_.table->Codebooks(column.id), quick, find_code));
    for (CodeSet& old : old_codes) old.records = {};
    if (!is_flush()) WINNOW_TRY(Link(column, old_codes, *codes, writer));
    WINNOW_ASSIGN(written.emplace_back(), writer.Finish(true));
    return {};
  }

  // Keeps the edges of the largest input, if that is most of the result and little worn.
  Result<void> Link(const Column& column, std::span<const CodeSet> old_codes, const CodeSet& codes,
                    VectorWriter& writer) {
    const auto largest =
        static_cast<std::size_t>(std::max_element(view_.parts.begin(), view_.parts.end(),
                                                  [](const auto& a, const auto& b) {
                                                    return a.live_rows() < b.live_rows();
                                                  }) -
                                 view_.parts.begin());
    const SegmentVectors* base = VectorsOf(largest, column);
    if (base == nullptr || !base->HasGraphOf(*column.index)) return writer.Link({}, 0);

    GraphSeed seed{nullptr, std::vector(base->files.nodes, CodeSet::kNoNode)};
    const std::vector<std::uint32_t>& new_rows = result_.new_rows[largest];
    for (std::uint32_t row = 0; row < new_rows.size(); ++row) {
      const std::uint32_t node = old_codes[largest].node_of_row[row];
      if (node != CodeSet::kNoNode && new_rows[row] != Rewritten::kGone) {
        seed.nodes[node] = codes.node_of_row[new_rows[row]];
      }
    }
    const auto lost = static_cast<std::size_t>(
        std::count(seed.nodes.begin(), seed.nodes.end(), CodeSet::kNoNode));
    const auto kept = static_cast<float>(seed.nodes.size() - lost);
    const float wear = base->files.wear + (1 - kept / static_cast<float>(seed.nodes.size())) +
                       (1 - kept / static_cast<float>(codes.nodes()));
    if (wear > kWearMax) return writer.Link({}, 0);
    WINNOW_ASSIGN(const Graph edges, base->graph->Load());
    seed.graph = &edges;
    return writer.Link(seed, wear);
  }

  [[nodiscard]] const SegmentVectors* VectorsOf(std::size_t part, const Column& column) const {
    const Segment* segment = view_.parts[part].segment();
    return segment == nullptr ? nullptr : segment->FindVectors(column.id);
  }

  [[nodiscard]] std::size_t RowsInTable() const {
    std::size_t rows = 0;
    for (const Part& part : inputs_.table->parts) {
      if (part.segment) rows += part.segment->rows - part.changes->base()->deleted_count;
    }
    return rows;
  }

  const Workshop& workshop_;
  const FrozenParts& inputs_;
  TableView view_;
  std::vector<ReadStream> streams_;
  const PartStreams reads_ = [this](std::uint32_t part) -> ReadStream& { return streams_[part]; };
  ColumnGatherer gatherer_;
  std::vector<RowAddress> order_;  // Where each row of the result comes from.
  Rewritten result_;
};

}  // namespace

FrozenParts::FrozenParts(const SharedTable& live, std::span<const std::size_t> places,
                         Sequence sequence, const MemoryBudget& memory)
    : at(sequence) {
  for (const std::size_t place : places) {
    Part& part = parts.emplace_back(live->parts[place]);
    part.changes = std::make_shared<Changes>(memory, part.changes->Freeze(at));
  }
  auto segments = std::make_shared<LiveTable>(*live);
  std::erase_if(segments->parts, [](const Part& part) { return part.tail != nullptr; });
  segments->tail_open = false;
  table = std::move(segments);
}

Result<Rewritten> Rewrite(const Workshop& workshop, const FrozenParts& inputs) {
  return Rewriter(workshop, inputs).Run();
}

std::size_t RewriteBytesPerRow(const LiveTable& table) {
  constexpr std::size_t kMapsAndKeys = 20;
  constexpr std::size_t kBounds = 104;
  constexpr std::size_t kPostingsOfATerm = 24;
  std::size_t bytes = kMapsAndKeys;
  if (!TextFields(table.definition->schema).empty()) bytes += kPostingsOfATerm;
  for (const Column& column : table.definition->schema.columns) {
    if (!column.index) continue;
    const std::vector<SharedCodebook> known = table.Codebooks(column.id);
    const std::size_t record =
        known.empty() ? column.index->dimension * sizeof(float) : known[0]->record_bytes();
    // The old codes go before the edges come.
    bytes += std::max(VectorBytesPerRow(*column.index, record), 2 * record + kBounds);
  }
  return bytes;
}

}  // namespace winnow
