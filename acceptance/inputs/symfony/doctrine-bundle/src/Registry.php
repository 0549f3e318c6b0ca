<?php

namespace Doctrine\Bundle\DoctrineBundle;

use Doctrine\Bundle\DoctrineBundle\Repository\ServiceRepositoryFactory;
use Doctrine\DBAL\DriverManager;
use Doctrine\DBAL\Tools\DsnParser;
use Doctrine\ORM\Configuration;
use Doctrine\ORM\EntityManager;
use Doctrine\ORM\Mapping\Driver\AttributeDriver;
use Doctrine\ORM\Mapping\Driver\SimplifiedXmlDriver;
use Doctrine\ORM\Mapping\NamingStrategy;
use Doctrine\ORM\Proxy\ProxyFactory;
use Doctrine\Persistence\AbstractManagerRegistry;
use Doctrine\Persistence\Mapping\Driver\MappingDriverChain;
use Doctrine\Persistence\Proxy;

/** One connection and one entity manager. */
final class Registry extends AbstractManagerRegistry
{
    private EntityManager $manager;

    /** @param array<string, array{type: string, dir: string, prefix: string}> $mappings */
    public function __construct(string $url, array $mappings, NamingStrategy $namingStrategy)
    {
        parent::__construct('ORM', ['default' => 'connection'], ['default' => 'manager'], 'default', 'default', Proxy::class);

        $drivers = new MappingDriverChain();
        foreach ($mappings as ['type' => $type, 'dir' => $folder, 'prefix' => $prefix]) {
            $drivers->addDriver(match ($type) {
                'attribute' => new AttributeDriver([$folder]),
                // Debian keeps the schema outside the package's folder.
                'xml' => new SimplifiedXmlDriver([$folder => $prefix], isXsdValidationEnabled: false),
            }, $prefix);
        }

        $configuration = new Configuration();
        $configuration->setMetadataDriverImpl($drivers);
        $configuration->setNamingStrategy($namingStrategy);
        $configuration->setRepositoryFactory(new ServiceRepositoryFactory($this));
        if (method_exists($configuration, 'enableNativeLazyObjects')) {
            $configuration->enableNativeLazyObjects(true);
        } else {
            $configuration->setProxyDir(sys_get_temp_dir());
            $configuration->setProxyNamespace('Proxies');
            $configuration->setAutoGenerateProxyClasses(ProxyFactory::AUTOGENERATE_EVAL);
        }
        $connection = DriverManager::getConnection(new DsnParser(['sqlite' => 'pdo_sqlite'])->parse($url));
        $this->manager = new EntityManager($connection, $configuration);
    }

    public function clear(): void
    {
        $this->manager->clear();
    }

    protected function getService(string $name): object
    {
        return 'manager' === $name ? $this->manager : $this->manager->getConnection();
    }

    protected function resetService(string $name): void
    {
        $this->clear();
    }
}
