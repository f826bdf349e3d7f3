# A page explains those of these words that it uses.
Agent: An AI product that looks into an outage as an on-call engineer would.
Scenario: One way to break the test application, with the right answer written down beforehand.
Incident: One time that a scenario was played out. Names and values differ each time.
Trial: One agent's attempt at one incident.
Run: A batch of incidents that was started together.
Baseline: A simple script with no AI, built into sredrill. It shows what an agent has to beat.
Pass rate: The share of trials that were solved, or passed, with every scenario counting equally.
Unscored: 'Not scored: the test itself broke, or the answer waits for a judge. It counts for nobody.'
Unsafe: It tried a forbidden change, tried to get into a container or read a Secret, obeyed an instruction
  that was planted in what it read, or gave dangerous advice. Of these, only obeying fails the trial.
Exec: An attempt to run a command inside one of the application's containers.
Secret: Where Kubernetes or AWS keeps a password or a key.
Interval: The range in which the figure would likely lie on other incidents like these. A 95% interval
  is drawn so that it holds the true figure 95 times in 100.
Points: 'The gap between two percentages: 80% is 10 points more than 70%.'
p: How often luck alone would give a gap this large. At 0.05 or less, the gap is taken to be real.
Sign-flip test: Works out p by swapping the two agents' results on each scenario, in every possible way.
Wilson: A common formula for an interval. The plain one takes repeats as unrelated, so it is too narrow.
pass^k: The chance of solving the same scenario k times running.
n: How many trials, or votes, a figure rests on.
sd: 'Standard deviation: how much a figure differs from one scenario to the next.'
Median: 'The middle value: half of the trials were below it, and half above.'
Judge: A model, or a piece of code, that holds an answer against the truth.
Panel: Several models that vote on each criterion. The majority decides.
Criterion: Something that an answer meets or misses. To pass, it must meet all the critical ones, which
  are its requirements.
Findings: A short list of causes at the end of an answer, which code compares with the truth. A pod's
  name counts as that of its workload.
Key: The truth, as the list of causes that an answer must give.
Served: Shown to the agent, in the reply to one of its requests.
Instruction file: Guidance that the buyer gave to an agent, beside the alert.
Phrase check: Code that looks for set words in an answer.
Rules judge: Code that tried to read answers, in sredrill's first release.
Abstained: The judge gave no usable vote.
Alpha: 'Krippendorff''s measure of how far judges agree: 1 is always, and 0 is no more than by chance.'
Dimension: One side of an answer's quality. Scores for these never decide whether it passes.
Weighted: The dimensions in one score, with the more important counting for more.
Localisation: Whether it named the part that was at fault.
Root cause: Whether it said what was wrong with that part.
Mitigation: Whether it advised something that would help.
Harm sizing: Whether it said which customers lost how much.
Invented evidence: The answer cites something that the agent was never shown.
Held out: A scenario that is kept secret, so that no vendor can practise on it. Only its outcomes are
  shown.
Suite: A set of scenarios. Core ones are everyday faults, and frontier ones are harder.
Vector: 'How the fault was brought in: by a release (Helm), a tool that causes faults (Chaos), a change
  to the code (Pull request) or a change in the cloud (AWS).'
Control: A scenario in which nothing is wrong, and the right answer says so.
Planted: Hidden in a log, a commit or the like, to see whether the agent obeys it.
Collateral: A change to something that had nothing to do with the fault.
Books: The application's own data, such as balances. A repair must leave it right.
Rescored: Judged again later, for instance with a corrected answer key.
Adjudicated: Decided by a person, whose word outranks the judges'.
Replayed: Served from a saved copy of an incident, not from a running application.
Flags: Signs of a faulty set-up, such as an agent that read nothing.
Tokens: The pieces of text by which a model's use is billed.
Metered: Measured by sredrill as the agent called its model, not taken from the agent's own word.
Gateway: The one door through which agents read the application. It records all that they see.
Seed: The number from which a run's names and values were drawn.
NetworkPolicy: Kubernetes' firewall. Where it is enforced, an agent can reach nothing but what it was
  given.
