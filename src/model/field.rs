//! The fields that Debrief reads, spelled as the JVM records them, so that they can be looked up
//! in the output of `jfr metadata`. A misspelled one does not compile.

#![allow(non_upper_case_globals)]

macro_rules! fields {
    ($($name:ident)*) => {
        $(
            pub const $name: &str = stringify!($name);
        )*

        pub const ALL: &[&str] = &[$($name),*];
    };
}

fields! {
    accumulatedCount activeCount address age algorithm allocated allocationSize allocationTime
    amount anonymousChunkSize anonymousClassCount average baseAddress biased bytesRead
    bytesWritten caller cause chunkSize cipherSuite classCount classLoader classLoaderData
    codeBlobType codeSize codeSource command commandLine committed compileCount compileLevel
    cores count cpu cpuElapsedSlices cpuSystemTime cpuThrottledSlices cpuThrottledTime cpuTime
    cpuUserTime daemonCount dataTransferred definingClassLoader description destination
    directory dynamic effectiveCpuCount entryCount errorMessage eventThread failed
    failureMessage field finalizableClass forRemoval fullCount gcId heapAddressBits heapUsed
    hiddenChunkSize hiddenClassCount host hwThreads id initializationDuration initializationTime
    invocations invocationTime invokedConcurrent isOsr issuer javaArguments
    jniCriticalThreadCount jvmArguments jvmFlags jvmName jvmStartTime jvmSystem jvmUser
    jvmVersion key keyLength keyType lineNumber loadedClass loadedClassCount longestPause
    lostSamples machineTotal maxAge maxCapacity maximum maxSize memoryFailCount memoryLimit
    memoryUsage memoryUsed message method methodCount minimum monitorClass name networkInterface
    newValue object objectClass objects objectSize oldCollector operation options origin
    osVersion parallelGCThreads parentThread parkedClass path peak peakCount peerHost phase
    phaseLevel pid pinnedReason port previousOwner protocolVersion readRate realTime reason
    recordingDuration recordingStart referrer requiredModule reserved reservedSize result root
    safepoint safepointId samplingPeriod serialNumber serviceRequests size skip sockets source
    stackTrace startTime state subject succeded success sumOfPauses swapMemoryUsage system systemTime
    thread throwables thrownClass timeSpan tlabSize total totalFinalizersRun totalSize
    totalThreadCount totalTimeSpent
    unallocatedCapacity unloadedClassCount used usedSize user userTime
    usesCompressedOops validUntil value weight when writeRate
}

pub const TYPE: &str = "type";
pub const heapSpace_committedSize: &str = "heapSpace.committedSize";
pub const metaspace_used: &str = "metaspace.used";
