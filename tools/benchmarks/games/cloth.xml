<game size="1280 720">
  <plugin file="cloth.py"/>
  <var name="n" value="30"/>
  <scene name="main">
    <entity x="200" y="60"><cloth columns="{game.n}" image="dots.png"/></entity>
  </scene>
</game>
