// docs/exchange.md describes the schema.
#include "host/base/escape.h"
#include "host/diagnosis/diagnosis.h"
#include "host/report/report.h"
#include "host/result/database.h"

namespace xprof {
namespace {

constexpr const char* kSchema = R"(
PRAGMA user_version = 1;
CREATE TABLE findings(is_warning INT, text TEXT);
CREATE TABLE metrics(id INTEGER PRIMARY KEY, name TEXT, unit TEXT, period INT, counted INT);
CREATE TABLE threads(id INTEGER PRIMARY KEY, name TEXT, tid INT, process TEXT, pid INT, host TEXT, rank INT);
CREATE TABLE functions(id INTEGER PRIMARY KEY, name TEXT, full_name TEXT, module TEXT, file TEXT);
CREATE TABLE stacks(id INTEGER PRIMARY KEY, parent INT REFERENCES stacks, function INT REFERENCES functions, is_inlined INT,
                    address INT, file TEXT, line INT);
CREATE TABLE labels(label_set INT, key TEXT, value TEXT);
CREATE TABLE samples(time_ns INT, thread INT REFERENCES threads, cpu INT, metric INT REFERENCES metrics, weight INT,
                     stack INT REFERENCES stacks, is_complete INT, label_set INT);
)";

int64_t Int(uint64_t value) { return static_cast<int64_t>(value); }
Database::Value IntOrNull(int64_t value, bool is_known) {
  return is_known ? Database::Value(value) : nullptr;
}

void AddDefinitions(const Profile& profile, Database& database) {
  constexpr const char* kUnits[] = {"ns", "events", "bytes"};
  Database::Statement insert = database.Prepare("INSERT INTO findings VALUES (?, ?)");
  for (const NoteRecord& finding : Diagnose(profile))
    database.Insert(insert, {Int(finding.severity == Severity::kWarning), Printable(finding.text)});
  insert = database.Prepare("INSERT INTO metrics VALUES (?, ?, ?, ?, ?)");
  for (int64_t id = 0; const MetricInfo& metric : profile.metrics) {
    database.Insert(
        insert, {id++, Printable(metric.name), kUnits[static_cast<size_t>(metric.unit) % std::size(kUnits)],
                 Int(metric.period), IntOrNull(Int(metric.counted), metric.counted != 0)});
  }
  insert = database.Prepare("INSERT INTO threads VALUES (?, ?, ?, ?, ?, ?, ?)");
  for (int64_t id = 0; const ThreadInfo& thread : profile.threads) {
    const ProcessRecord& process = profile.processes[thread.process];
    database.Insert(insert,
                    {id++, Printable(thread.record.name), Int(thread.record.tid), Printable(process.name),
                     Int(process.pid), Printable(profile.streams[thread.stream].description.host),
                     IntOrNull(profile.RankOf(thread), profile.RankOf(thread) >= 0)});
  }
  insert = database.Prepare("INSERT INTO functions VALUES (?, ?, ?, ?, ?)");
  for (int64_t id = 0; const FunctionInfo& function : profile.functions) {
    database.Insert(insert,
                    {id++, Printable(function.symbol->name), Printable(function.symbol->full_name),
                     Printable(profile.ModuleName(function)), Printable(profile.files[function.file]->path)});
  }
  insert = database.Prepare("INSERT INTO labels VALUES (?, ?, ?)");
  for (size_t id = 0; id < profile.label_sets.size(); ++id) {
    for (const Label& label : profile.label_sets[id])
      database.Insert(insert, {Int(id), Printable(label.key), Printable(label.value)});
  }
}

// Inlined functions get rows of their own. Returns the innermost row of each of the profile's stacks.
std::vector<int64_t> AddStacks(const Profile& profile, const Query& query, Database& database) {
  const Database::Statement insert = database.Prepare("INSERT INTO stacks VALUES (?, ?, ?, ?, ?, ?, ?)");
  std::vector<int64_t> rows(profile.stacks.size());
  int64_t last = 0;
  for (size_t index = 1; index < rows.size(); ++index) {
    int64_t parent = rows[profile.stacks[index].parent];
    const std::span<const Site> sites = VisibleSites(profile, query, profile.stacks[index].frame);
    for (const Site& site : sites) {
      database.Insert(insert,
                      {++last, IntOrNull(parent, parent != 0), Int(site.function), Int(&site != sites.data()),
                       Int(profile.frames[site.frame].address), Printable(profile.files[site.file]->path),
                       IntOrNull(site.line, site.line != 0)});
      parent = last;
    }
    rows[index] = last;
  }
  return rows;
}

}  // namespace

void WriteSqlite(const Profile& profile, const ReportOptions& options, Output& out) {
  Database database = Database::Create({Environment("TMPDIR"), "/tmp", "."});
  database.Execute(kSchema);
  AddDefinitions(profile, database);
  const std::vector<int64_t> stacks = AddStacks(profile, options.query, database);
  const Database::Statement insert = database.Prepare("INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  for (const Sample& sample : profile.samples) {
    database.Insert(insert, {Int(profile.TimeOf(sample)), Int(sample.thread), Int(sample.cpu),
                             Int(sample.metric), Int(sample.weight), stacks[sample.stack],
                             Int(!IsIncomplete(sample.end)), IntOrNull(sample.labels, sample.labels != 0)});
  }
  database.Finish([&](const std::string& block) { out.Write(block); });
}

}  // namespace xprof
