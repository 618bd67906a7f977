/**
 * Training and matching on Apache Spark. {@link org.seqlattice.spark.SparkEditTrainer} runs EM,
 * {@link org.seqlattice.spark.SparkCrfTrainer} trains CRFs, and {@link org.seqlattice.spark.SparkScorer} and
 * {@link org.seqlattice.spark.SparkIndex} add a column of scores or of hits. Call all of them on the driver.
 */
package org.seqlattice.spark;
