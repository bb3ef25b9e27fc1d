// The parts of a check. Those that are given no Findings fail with ErrorCode::kDamaged at the first
// thing that is wrong.
#pragma once

#include <functional>
#include <span>

#include "check/check.h"
#include "store/folder.h"
#include "store/store.h"

namespace winnow::check {

// files.cc
Result<void> CheckFiles(Folder& folder, Findings& findings);
Result<void> CheckBackupFiles(FileSystem& files, const std::string& folder, Findings& findings);

// segments.cc: each compares what a segment has derived with what it derived that from.
Result<void> CheckAttributes(const Segment& segment, const Schema& schema);
Result<void> CheckWords(const Segment& segment, const Schema& schema);
Result<void> CheckVectors(const SegmentVectors& vectors, ReadOptions reading, ThreadPool& pool);

// These compare the tables that follow others with those others.
Result<void> CheckKeyspace(Store& store, Findings& findings);
Result<void> CheckUniqueIndexes(Store& store, Findings& findings);

// rows.cc. A row has the values of `columns`, which are places in the schema.
Result<void> ForEachLiveRow(const TableView& table, const std::vector<std::size_t>& columns,
                            const std::function<Result<void>(RowAddress, const Row&)>& visit);
// "table 't' is damaged: the row with key 7 `fault`".
Failure Disagrees(const TableView& table, const Value& key, std::string_view fault);

}  // namespace winnow::check
