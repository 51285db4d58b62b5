/** An init script. Gradle reads `*` in a filter as a wildcard, so a name that has one is not left out. */
export const GRADLE = String.raw`def listed = new File(System.getenv('LANDQ_QUARANTINED_TESTS'))
    .readLines('UTF-8')
    .collect { new groovy.json.JsonSlurper().parseText(it) }
    .findAll { it.classname && !(it.classname + it.name).contains('*') }

if (listed) allprojects {
    tasks.withType(Test).configureEach { task ->
        // Gradle takes a class without a package for that class in every package.
        def exact = listed.findAll { it.classname.contains('.') || task.project.fileTree('src').include('*/*/*/**/' + it.classname + '.*').empty }
        // The report puts "()" after the name of a JUnit 5 method.
        exact.each { task.filter.excludeTest(it.classname, it.name.replaceFirst(/\(\)$/, '')) }
        // All of a project's tests may be quarantined.
        task.doFirst { if (!it.filter.includePatterns) it.filter.failOnNoMatchingTests = false }
    }
}
`;
