#include "drivers/user/cpu_ledger.h"

#include <algorithm>

#include "target/base/posix.h"

namespace xprof {
namespace {

// Less than this is carried over.
constexpr int64_t kLeastReportedNs = kMillisecond;

Shortfall PlaceOf(const ProcessActivity& activity, const Look& look) {
  Shortfall place;
  place.pid = activity.pid;
  place.name = activity.name;
  place.cpu = activity.cpu;
  place.since_ns = look.since_ns;
  place.until_ns = look.time_ns;
  place.is_in_pause = look.is_in_pause;
  return place;
}

}  // namespace

void CpuLedger::OnBornWatched(uint32_t pid) {
  Account& account = accounts_[pid];
  account.is_watched = true;
  account.was_watched = true;
}

void CpuLedger::SetWatched(uint32_t pid, bool is_watched) { accounts_[pid].is_watched = is_watched; }

void CpuLedger::OnSample(uint32_t pid, uint64_t weight_ns) {
  Account& account = accounts_[pid];
  account.balance_ns -= static_cast<int64_t>(weight_ns);
  account.is_watched = true;
}

void CpuLedger::OnActivity(const ProcessActivity& activity, const Look& look) {
  if (!activity.is_users) {
    if (!look.was_earlier_in_pause) unknown_owners_ns_ += activity.unseen_ns;
    return;
  }

  Account& account = accounts_[activity.pid];
  // Time is not carried into a pause, or out of one. The end of a collection is a pause too.
  const bool is_at_edge_of_pause = account.latest.is_in_pause != look.is_in_pause;
  if (is_at_edge_of_pause && account.balance_ns >= kLeastReportedNs) ReportBalance(account);
  account.latest = PlaceOf(activity, look);

  account.balance_ns += static_cast<int64_t>(activity.cpu_ns);
  if (account.was_watched) account.system_ns += activity.system_ns;
  if (account.balance_ns >= LeastShortfallNs(account)) ReportBalance(account);
  account.was_watched = account.is_watched;

  if (activity.unseen_ns != 0) AddUnseenTime(activity, look);
}

void CpuLedger::AddUnseenTime(const ProcessActivity& activity, const Look& look) {
  ended_balance_ns_ += static_cast<int64_t>(activity.unseen_ns);
  if (ended_balance_ns_ < kLeastReportedNs) return;

  Shortfall place = PlaceOf(activity, look);
  place.since_ns = look.earlier_since_ns;
  place.until_ns = look.since_ns;
  place.is_in_pause = look.was_earlier_in_pause;
  ReportPart(place, Shortfall::Kind::kEndedUnseen, static_cast<uint64_t>(ended_balance_ns_));
  ended_balance_ns_ = 0;
}

// A sampled process always owes the time since its last sample, and its system time is known only roughly.
int64_t CpuLedger::LeastShortfallNs(const Account& account) const {
  constexpr uint64_t kLeastWhileWatchedNs = 20 * kMillisecond;
  if (!account.was_watched) return kLeastReportedNs;
  return static_cast<int64_t>(std::max(kLeastWhileWatchedNs, 2 * sampling_.interval_ns));
}

void CpuLedger::ReportBalance(Account& account) {
  const auto missed_ns = static_cast<uint64_t>(std::exchange(account.balance_ns, 0));
  if (!account.was_watched) {
    ReportPart(account.latest, Shortfall::Kind::kUnwatched, missed_ns);
    return;
  }

  const uint64_t system_ns = sampling_.samples_kernel ? 0 : std::min(missed_ns, account.system_ns);
  account.system_ns -= system_ns;
  ReportPart(account.latest, Shortfall::Kind::kSystemTime, system_ns);
  ReportPart(account.latest, Shortfall::Kind::kBetweenSamples, missed_ns - system_ns);
}

void CpuLedger::ReportPart(Shortfall place, Shortfall::Kind kind, uint64_t cpu_ns) const {
  place.kind = kind;
  place.cpu_ns = cpu_ns;
  if (cpu_ns != 0) report_(place);
}

void CpuLedger::Close(uint32_t pid) {
  const auto found = accounts_.find(pid);
  if (found == accounts_.end()) return;
  Account& account = found->second;
  if (account.balance_ns >= kLeastReportedNs) ReportBalance(account);
  ended_balance_ns_ += account.balance_ns;
  accounts_.erase(found);
}

void CpuLedger::CloseAll() {
  while (!accounts_.empty()) Close(accounts_.begin()->first);
}

// Samples that no time of the user's has matched are of those same processes.
uint64_t CpuLedger::UnknownOwnersNs() const {
  const auto sampled_ns = static_cast<uint64_t>(std::max<int64_t>(-ended_balance_ns_, 0));
  return unknown_owners_ns_ - std::min(unknown_owners_ns_, sampled_ns);
}

}  // namespace xprof
