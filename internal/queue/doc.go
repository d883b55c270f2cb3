// Package queue runs independent jobs on many machines through NATS JetStream.
//
// The design is that of CloudKon (Sadooghi et al., CCGrid 2014). Submitters put
// jobs on one work queue, and each worker pulls as many as it has free slots.
// JetStream delivers a job again until it is acknowledged, so a job may run
// twice; the first result to be recorded in a key-value bucket is the one that
// counts. Results return in bundles on a stream of their sweep, and files travel
// through another stream of that sweep.
//
// A worker records a result, then publishes it, then acknowledges the job.
// Whichever step it dies in, the next delivery completes the rest.
//
// The package does not know what a job means: that is the [Handler]'s business.
package queue
