<?php

namespace Doctrine\Bundle\DoctrineBundle;

use Symfony\Bridge\Doctrine\DependencyInjection\Security\UserProvider\EntityFactory;
use Symfony\Component\Config\Definition\Configurator\DefinitionConfigurator;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Loader\Configurator\ContainerConfigurator;
use Symfony\Component\HttpKernel\Bundle\AbstractBundle;

final class DoctrineBundle extends AbstractBundle
{
    public function build(ContainerBuilder $container): void
    {
        $users = new EntityFactory('entity', 'doctrine.orm.security.user.provider');
        $container->getExtension('security')->addUserProviderFactory($users);
    }

    public function configure(DefinitionConfigurator $definition): void
    {
        $definition->rootNode()->children()->variableNode('dbal')->end()->variableNode('orm');
    }

    public function loadExtension(array $config, ContainerConfigurator $container, ContainerBuilder $builder): void
    {
        $container->import('../config/services.php');
        $builder->setParameter('doctrine.url', $config['dbal']['url']);
        $builder->setParameter('doctrine.mappings', $config['orm']['mappings']);
        $strategy = $config['orm']['naming_strategy'] ?? 'doctrine.orm.naming_strategy.default';
        $builder->setAlias('doctrine.orm.naming_strategy', $strategy);
    }
}
